package minio

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/s3policy"
	"github.com/lab/lab/internal/secret"
)

const shortestSecret = 8

func (p *provider) Prepare(changes []*reconcile.Change) error {
	var errs []error
	var generated []secret.Holder
	for _, change := range changes {
		if !setsSecret(change) {
			continue
		}
		name := change.ID.Leaf()
		given := p.spec.StorageUsers[name].SecretKey
		switch secretKey, err := given.Reveal(); {
		case !given.IsSet():
			generated = append(generated, secret.StorageUser(name))
		case err != nil:
			errs = append(errs, err)
		case len(secretKey) < shortestSecret:
			errs = append(errs, fmt.Errorf("%s: MinIO refuses the secret of storage user %s; choose a longer one", change.Want.Origin, name))
		}
	}
	return errors.Join(append(errs, p.credentials.CheckStore(generated))...)
}

func (p *provider) Apply(ctx context.Context, change *reconcile.Change) error {
	name := change.ID.Leaf()
	switch {
	case change.Kind == kind.StorageAccess:
		return p.addAccess(ctx, name, reconcile.AttrsOf[access](change.Want).policy)
	case change.Action == reconcile.Delete:
		if err := p.admin.removeUser(ctx, name); err != nil {
			return err
		}
		return errors.Join(p.removePoliciesBut(ctx, name, ""), p.credentials.Forget(secret.StorageUser(name)))
	case change.Want.Unmanaged:
		// The user keeps its access, under a name that is no mark.
		if err := p.addAccess(ctx, name, reconcile.AttrsOf[user](change.Live).policy); err != nil {
			return err
		}
		return p.removePoliciesBut(ctx, name, policyName{adding, p.spec.Name, name}.String())
	}
	return p.putUser(ctx, name, change)
}

// putUser disables a user last and enables one first, because MinIO attaches no policy to a disabled user.
func (p *provider) putUser(ctx context.Context, name string, change *reconcile.Change) error {
	want, live := reconcile.AttrsOf[user](change.Want), reconcile.AttrsOf[user](change.Live)
	// A user that ends up disabled is enabled for some steps, in which it must gain nothing.
	meanwhile := want.policy
	if !want.Enabled && change.Changes("enabled") {
		meanwhile = nil
	}
	if err := p.admin.putPolicy(ctx, want.Policies[0], meanwhile); err != nil {
		return err
	}
	for _, group := range live.Groups {
		if err := p.admin.leaveGroup(ctx, name, group); err != nil {
			return err
		}
	}
	var err error
	if change.Action == reconcile.Create {
		err = p.putSecret(ctx, name)
	} else if want.Enabled && !live.Enabled {
		err = p.admin.setEnabled(ctx, name, true)
	}
	if err == nil && change.Changes("policies") {
		if err = p.admin.setPolicies(ctx, name, want.Policies); err == nil {
			err = p.removePoliciesBut(ctx, name, want.Policies[0])
		}
	}
	if err == nil && change.Changes("login") {
		err = p.putSecret(ctx, name)
	}
	if err == nil && !want.Enabled && change.Changes("enabled") {
		if err = p.admin.setEnabled(ctx, name, false); err == nil {
			err = p.admin.putPolicy(ctx, want.Policies[0], want.policy)
		}
	}
	return err
}

// putSecret stores a generated secret before the server has it, so that none is ever lost.
func (p *provider) putSecret(ctx context.Context, name string) error {
	holder := secret.StorageUser(name)
	secretKey, err := p.spec.StorageUsers[name].SecretKey.Reveal()
	if err != nil {
		return err
	}
	if secretKey == "" {
		random := make([]byte, 20)
		rand.Read(random)
		secretKey = hex.EncodeToString(random)
		err = p.credentials.Store(holder, secret.Login{ID: name, Secret: secretKey})
	} else {
		err = p.credentials.Forget(holder)
	}
	if err != nil {
		return err
	}
	return p.admin.putUser(ctx, name, secretKey)
}

// addAccess attaches a policy beside those that a user has, in place of this lab's mark.
func (p *provider) addAccess(ctx context.Context, name string, policy s3policy.Policy) error {
	found, err := p.admin.user(ctx, name)
	if err != nil {
		return err
	} else if found == nil {
		return errors.New("the user was removed after the plan; plan again")
	}
	added, former := policyName{adding, p.spec.Name, name}.String(), policyName{adding, p.spec.RenamedFrom, name}.String()
	hasFormer := slices.Contains(found.policies, former)
	if hasFormer {
		// What the lab added under its former name stays, like all that it adds.
		kept, err := p.storedPolicy(ctx, former)
		if err != nil {
			return err
		}
		policy = s3policy.Merge(policy, kept)
	}
	if err := p.admin.putPolicy(ctx, added, policy); err != nil {
		return err
	}
	own := p.ownPolicies(name)
	others := slices.DeleteFunc(found.policies, func(policy string) bool { return slices.Contains(own, policy) })
	if err := p.admin.setPolicies(ctx, name, append(others, added)); err != nil || !hasFormer {
		return err
	}
	return p.admin.removePolicy(ctx, former)
}

func (p *provider) storedPolicy(ctx context.Context, name string) (s3policy.Policy, error) {
	policies, err := p.admin.policies(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := snapshot{policies: policies}.access(name)
	return stored.policy, err
}

func (p *provider) ownPolicies(user string) []string {
	var names []string
	for _, lab := range []string{p.spec.Name, p.spec.RenamedFrom} {
		if lab != "" {
			names = append(names, policyName{adding, lab, user}.String(), markName(lab, user, true), markName(lab, user, false))
		}
	}
	return names
}

func (p *provider) removePoliciesBut(ctx context.Context, user, kept string) error {
	for _, policy := range p.ownPolicies(user) {
		if policy != kept {
			if err := p.admin.removePolicy(ctx, policy); err != nil {
				return err
			}
		}
	}
	return nil
}
