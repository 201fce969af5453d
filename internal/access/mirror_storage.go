package access

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/s3policy"
	"github.com/lab/lab/specs"
)

// StoragePolicies returns the policy of each storage user, its mirror included, and what there is to say about them.
func (d *Declared) StoragePolicies() (map[string]s3policy.Policy, []reconcile.Warning, error) {
	policies := map[string]s3policy.Policy{}
	for name, k := range d.keys {
		policies[name] = k.policy
	}
	return policies, d.storageMirror.warnings, d.storageMirror.problems.Err()
}

// A level is how much of a table's files a principal's grants give.
type level int

const (
	noFiles level = iota
	readsFiles
	writesFiles
)

func (a *Actor) level(t *Target) level {
	switch {
	case t == nil:
		return noFiles
	case a.inCatalog(Write, t) == Yes:
		return writesFiles
	case a.inCatalog(Read, t) == Yes:
		return readsFiles
	}
	return noFiles
}

// mirroredPolicy opens the folder of each target whose data the principal's grants give.
func (d *Declared) mirroredPolicy(user string) s3policy.Policy {
	principal := d.spec.StorageUsers[user].Mirror
	if principal == "" {
		return nil
	}
	a := d.Actor(Subject{Principal, principal})
	refuse := func(format string, args ...any) {
		d.storageMirror.problems = append(d.storageMirror.problems, specs.Problem{Position: d.spec.Position("storageUsers", user, "mirror"), Message: fmt.Sprintf(format, args...)})
	}
	var policy s3policy.Policy
	for _, t := range a.reach(Catalog).below(d.catalogs...) {
		given := a.level(t)
		if t.is(kind.View) || t.folder == "" || given == noFiles || given == a.level(t.parent) && t.parent.folder != "" && strings.HasPrefix(t.folder, t.parent.folder) {
			continue
		}
		bucket, prefix, _ := strings.Cut(t.folder, "/")
		switch other := a.lesserInside(t, given); {
		case t.somewhere:
			d.storageMirror.warn(t, fmt.Sprintf("a mirrored storage user gets no access to %s, whose folder lab does not know; declare the table, or grant on its namespace", t.ID))
		case strings.ContainsAny(t.folder, "*?$"):
			refuse("a policy would read *, ? or $ in the folder of %s as a pattern, and open more than that; give it a plain location, or use access in place of mirror", t.ID)
		case other != nil:
			refuse("the folder of %s also holds %s, to which %s has less access, and a policy would open both; give them folders apart", t.ID, other.ID, principal)
		case given == writesFiles:
			policy = append(policy, s3policy.Write(bucket, prefix)...)
		default:
			policy = append(policy, s3policy.Read(bucket, prefix)...)
		}
	}
	return compact(policy)
}

func (a *Actor) lesserInside(t *Target, given level) *Target {
	for _, other := range a.m.inFolder(t.folder) {
		if !other.is(kind.View) && !other.somewhere && a.level(other) < given {
			return other
		}
	}
	return nil
}

// compact joins the statements that differ only in their folder, because MinIO takes a policy of up to 20 KiB.
func compact(policy s3policy.Policy) s3policy.Policy {
	joined := map[string]*s3policy.Statement{}
	for _, statement := range s3policy.Merge(policy) {
		group := strings.Join(statement.Action, " ")
		prefixes := statement.Condition["StringLike"]
		if prefixes != nil {
			group += " " + statement.Resource[0]
		}
		switch first := joined[group]; {
		case first == nil:
			joined[group] = &statement
		case prefixes != nil:
			all := first.Condition["StringLike"]
			all["s3:prefix"] = slices.Sorted(slices.Values(slices.Concat(all["s3:prefix"], prefixes["s3:prefix"])))
		default:
			first.Resource = slices.Sorted(slices.Values(slices.Concat(first.Resource, statement.Resource)))
		}
	}
	policy = nil
	for _, statement := range joined {
		policy = append(policy, *statement)
	}
	return s3policy.Merge(policy)
}
