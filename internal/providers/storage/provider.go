// Package storage provides buckets, their settings and their prefixes, on an S3 server or in a local folder.
package storage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/remote"
	"github.com/lab/lab/internal/s3"
	"github.com/lab/lab/specs"
)

// keepName is the empty object that makes a prefix show before anything is stored under it.
const keepName = ".keep"

// An unknownError is a lack of permission or of support, which means "unknown" and never "absent".
type unknownError struct{ error }

func (e unknownError) Unwrap() error { return e.error }

var (
	errNotEmpty = errors.New("the bucket has gained objects since the plan; plan again to see them")
	errNoTags   = errors.New("this store does not support tags, in which lab keeps its mark; give the bucket managed: false")
)

// A listed is a bucket that exists.
type listed struct {
	name string
	// isClaim is true for a claim of this lab's, and claim names the one under which this bucket was made.
	isClaim bool
	claim   string
}

// A store is where buckets are.
type store interface {
	// list returns the buckets that the keys can see, and of the declared ones all that exist.
	list(ctx context.Context, declared []string) ([]listed, error)
	tags(ctx context.Context, bucket string) (map[string]string, error)
	setTags(ctx context.Context, bucket string, tags map[string]string) error
	create(ctx context.Context, bucket string, tags map[string]string, locked bool) error
	// readSetting fills in one setting, and leaves it empty if the bucket has none.
	readSetting(ctx context.Context, bucket, setting string, into *Attrs) error
	writeSetting(ctx context.Context, bucket, setting string, from Attrs) error
	// contents returns the first few objects that are not empty .keep files.
	contents(ctx context.Context, bucket string) ([]string, error)
	// remove deletes the empty .keep files and then the bucket. It fails if there is anything else.
	remove(ctx context.Context, bucket string) error
	// names returns the first names in a folder, those of folders with a slash at the end.
	names(ctx context.Context, bucket, folder string) ([]string, error)
	has(ctx context.Context, bucket, key string) (bool, error)
	putEmpty(ctx context.Context, bucket, key string) error
}

// contentsShown is enough to say what keeps a bucket from being deleted.
const contentsShown = 6

// describe names an object by its upper folders, which say more than a table's long file names.
func describe(key string) string {
	const levels = 2
	folders := strings.Split(key, "/")
	if len(folders) == 1 {
		return "the file " + strconv.Quote(key)
	}
	return "files in " + strconv.Quote(strings.Join(folders[:min(levels, len(folders)-1)], "/")+"/")
}

// A Provider holds the buckets of one store.
type Provider struct {
	// ReadsPolicies makes Read fetch the policy of every declared bucket, even where the spec sets none.
	// Such a policy shows in BucketPolicy, and never in a plan.
	ReadsPolicies bool

	spec  *specs.Spec
	store store
}

// Read returns every bucket that the keys can see, with only those settings that the spec sets or once set.
func (p *Provider) Read(ctx context.Context) (reconcile.State, error) {
	buckets, err := p.store.list(ctx, slices.Sorted(maps.Keys(p.spec.Buckets)))
	if err != nil {
		return reconcile.State{}, err
	}
	return reconcile.ReadEach(ctx, buckets, func(ctx context.Context, bucket listed) (reconcile.State, error) {
		state, err := p.readBucket(ctx, bucket)
		if err != nil {
			err = fmt.Errorf("bucket %s: %w", bucket.name, err)
		}
		return state, err
	})
}

func (p *Provider) readBucket(ctx context.Context, found listed) (state reconcile.State, err error) {
	name := found.name
	declared, isDeclared := p.spec.Buckets[name]
	bucket := &reconcile.Resource{ID: reconcile.NewID(kind.Bucket, name)}
	state.Add(bucket)
	if found.isClaim {
		bucket.Mark = reconcile.NewMark(p.spec.Name, bucket.ID)
		bucket.Contents, err = p.store.contents(ctx, name)
		return state, err
	}
	bucket.OnDelete = reconcile.Deletes

	tags, err := p.store.tags(ctx, name)
	switch {
	// lab changes neither of these, so not knowing their owner does no harm.
	case errors.As(err, &unknownError{}) && (!isDeclared || declared.Unmanaged()):
		reason := ", whose tags these keys may not read"
		if s3.IsUnsupported(err) {
			reason = ", as this store has no tags"
		} else if remote.As(err).Status == http.StatusMovedPermanently {
			reason = ", which is in another region"
		}
		state.Unchecked = []string{"the owner of bucket " + name + reason}
	case s3.IsUnsupported(err):
		return state, errNoTags
	case err != nil:
		return state, err
	}
	bucket.Mark, _ = reconcile.SplitMark(tags)
	attrs := Attrs{allTags: tags}
	if found.claim != "" && len(tags) == 0 && err == nil && !declared.Unmanaged() {
		contents, err := p.store.contents(ctx, name)
		if err != nil {
			return state, err
		}
		if attrs.Unfinished = len(contents) == 0; attrs.Unfinished {
			bucket.Mark, bucket.Needs = reconcile.NewMark(p.spec.Name, bucket.ID), []reconcile.ID{reconcile.NewID(kind.Bucket, found.claim)}
		}
	}
	isOwned := kind.Owns(p.spec, bucket)
	if !isDeclared {
		if !isOwned {
			return state, nil
		}
		bucket.Contents, err = p.store.contents(ctx, name)
		return state, err
	}
	if isOwned && !declared.Unmanaged() {
		attrs.Owned = readLedger(tags)
	}
	unchecked, err := p.readSettings(ctx, name, &attrs)
	if err != nil {
		return state, err
	}
	bucket.Attrs, state.Unchecked = attrs, append(state.Unchecked, unchecked...)
	for _, prefix := range declared.Prefixes {
		if exists, err := p.store.has(ctx, name, prefix+keepName); err != nil {
			return state, err
		} else if exists {
			state.Add(prefixResource(name, prefix))
		}
	}
	return state, nil
}

// readSettings adds to attributes that hold the bucket's tags and what lab owns of it.
func (p *Provider) readSettings(ctx context.Context, name string, attrs *Attrs) (unchecked []string, err error) {
	declared := p.spec.Buckets[name]
	set := settingsOf(declared)
	concerns := slices.Concat(set, attrs.Owned)
	attrs.Tags = maps.Clone(attrs.allTags)
	maps.DeleteFunc(attrs.Tags, func(key, _ string) bool { return !slices.Contains(concerns, tagPrefix+key) })
	for _, setting := range settings {
		if !slices.Contains(concerns, setting) {
			continue
		}
		// A setting that the store lacks needs no removing.
		if err := p.store.readSetting(ctx, name, setting, attrs); err != nil && (slices.Contains(set, setting) || !s3.IsUnsupported(err)) {
			return nil, settingError(setting, err)
		}
	}
	var aside Attrs
	// Whether versioning can be suspended depends on a lock that lab may not have set.
	if attrs.isVersioned() && !isTrue(declared.Versioning) && !slices.Contains(concerns, objectLock) {
		if err := p.store.readSetting(ctx, name, objectLock, &aside); err != nil && !s3.IsUnsupported(err) {
			return nil, settingError(objectLock, err)
		}
	}
	attrs.isLocked = attrs.ObjectLock != nil || aside.ObjectLock != nil
	if p.ReadsPolicies && !slices.Contains(concerns, policy) {
		switch err := p.store.readSetting(ctx, name, policy, &aside); {
		case s3.IsDenied(err):
			unchecked = []string{"the policy of bucket " + name + ", which these keys may not read"}
		case err != nil && !s3.IsUnsupported(err):
			return nil, settingError(policy, err)
		}
		attrs.policy = aside.policy
	}
	want, err := wanted(declared, *attrs)
	if err == nil && !declared.Unmanaged() && len(expiresSooner(*attrs, want)) > 0 {
		// An empty bucket has nothing to lose. If it cannot be listed, the hazard stays.
		contents, listErr := p.store.contents(ctx, name)
		attrs.isEmpty = listErr == nil && len(contents) == 0
	}
	return unchecked, err
}

func settingError(setting string, err error) error {
	if s3.IsUnsupported(err) {
		return fmt.Errorf("this store does not support %s; remove it from the bucket", setting)
	}
	return fmt.Errorf("%s: %w", setting, err)
}

func prefixResource(bucket, prefix string) *reconcile.Resource {
	return &reconcile.Resource{
		ID:       reconcile.NewID(kind.Prefix, bucket, prefix),
		Name:     bucket + "/" + prefix,
		Needs:    []reconcile.ID{reconcile.NewID(kind.Bucket, bucket)},
		Markless: true,
	}
}

// Want returns the declared buckets and prefixes.
func (p *Provider) Want(live reconcile.Set) (reconcile.State, error) {
	var state reconcile.State
	for name, bucket := range p.spec.Buckets {
		id := reconcile.NewID(kind.Bucket, name)
		attrs, err := wanted(bucket, reconcile.AttrsOf[Attrs](live[id]))
		if err != nil {
			return state, err
		}
		state.Add(&reconcile.Resource{ID: id, Attrs: attrs, Declared: kind.Declared(p.spec, bucket.Ownership, "buckets", name)})
		for _, prefix := range bucket.Prefixes {
			state.Add(prefixResource(name, prefix))
		}
		state.Warnings = append(state.Warnings, expiringTables(p.spec, name)...)
	}
	return state, nil
}

// Apply makes one change.
func (p *Provider) Apply(ctx context.Context, change *reconcile.Change) error {
	path := change.ID.Path()
	bucket := path[0]
	switch {
	case change.Kind == kind.Prefix:
		return p.store.putEmpty(ctx, bucket, path[1]+keepName)
	case change.Action == reconcile.Delete:
		return p.store.remove(ctx, bucket)
	case change.Want.Unmanaged:
		return p.editTags(ctx, change, nil)
	}
	live, want := reconcile.AttrsOf[Attrs](change.Live), reconcile.AttrsOf[Attrs](change.Want)
	// A setting is in the ledger before it is written and until it is gone, so that an apply can stop anywhere.
	leaving := slices.DeleteFunc(slices.Clone(live.Owned), func(setting string) bool {
		return !slices.Contains(settings, setting) || slices.Contains(want.Owned, setting)
	})
	var err error
	if change.Action == reconcile.Create {
		err = p.store.create(ctx, bucket, editedTags(change, nil, want.Owned), want.ObjectLock != nil)
	} else {
		err = p.editTags(ctx, change, slices.Concat(want.Owned, leaving))
	}
	if err != nil {
		return err
	}
	for _, setting := range settings {
		if want.differs(live, setting) {
			if err := p.store.writeSetting(ctx, bucket, setting, want); err != nil {
				return settingError(setting, err)
			}
		}
	}
	if len(leaving) == 0 {
		return nil
	}
	return p.editTags(ctx, change, want.Owned)
}

// editTags reads the tags again, because a write replaces them all and others may have added some since the plan.
func (p *Provider) editTags(ctx context.Context, change *reconcile.Change, owned []string) error {
	bucket := change.ID.Path()[0]
	tags, err := p.store.tags(ctx, bucket)
	if err != nil {
		return err
	}
	mark, _ := reconcile.SplitMark(tags)
	if owner := mark.Owner(change.ID); owner != "" && !kind.IsLab(p.spec, owner) {
		return errors.New("another lab has taken the bucket since the plan; plan again")
	}
	if edited := editedTags(change, tags, owned); !maps.Equal(edited, tags) {
		return p.store.setTags(ctx, bucket, edited)
	}
	return nil
}
