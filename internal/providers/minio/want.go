package minio

import (
	"errors"
	"fmt"

	model "github.com/lab/lab/internal/access"
	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/s3policy"
	"github.com/lab/lab/internal/secret"
)

// Sealing a secret takes 64 MB on both sides, so users are written one at a time.
var sealing = reconcile.NewID("sealing")

func (p *provider) Want(live reconcile.Set) (reconcile.State, error) {
	var state reconcile.State
	if len(p.spec.StorageUsers) == 0 {
		return state, nil
	}
	policies, warnings, err := model.FromSpec(p.spec, live).StoragePolicies()
	state.Warnings = warnings
	errs := []error{err}
	for name, declared := range p.spec.StorageUsers {
		policy := policies[name]
		resource := &reconcile.Resource{
			ID:       reconcile.NewID(kind.StorageUser, name),
			Touches:  []reconcile.ID{sealing},
			Declared: kind.Declared(p.spec, declared.Ownership, "storageUsers", name),
		}
		state.Add(resource)
		found := reconcile.AttrsOf[user](live[resource.ID])
		// Managing the user that lab logs in with could take away lab's own access.
		if resource.Unmanaged = resource.Unmanaged || name == p.admin.AccessKey; resource.Unmanaged {
			found.Login = found.Login.Wanted()
			resource.Attrs = found
			if holder := live[resource.ID]; holder != nil {
				errs = append(errs, p.checkUnmanaged(resource, holder, policy))
			}
			if len(policy) > 0 {
				added := p.wantAddedAccess(name, policy, live)
				added.Origin = resource.Origin
				state.Add(added)
			}
			continue
		}
		attrs := user{
			access:    accessBy(policy),
			Enabled:   declared.Enabled == nil || *declared.Enabled,
			Policies:  []string{markName(p.spec.Name, name, declared.Protect)},
			generated: !declared.SecretKey.IsSet(),
		}
		if attrs.Login = found.Login; attrs.Enabled {
			attrs.Login = found.Login.Wanted()
		}
		resource.Attrs = attrs
		if needsSecret := live[resource.ID] == nil || attrs.Login != found.Login; needsSecret && attrs.generated {
			state.Warnings = append(state.Warnings, secret.StorageUser(name).RunnerWarning("secretKey")...)
		}
	}
	return state, errors.Join(errs...)
}

func (p *provider) checkUnmanaged(want, live *reconcile.Resource, added s3policy.Policy) error {
	switch owner := live.Mark.Lab; {
	case owner != "" && owner != p.spec.Name && len(added) > 0:
		return fmt.Errorf("%s: the access of %s would be taken away again by the lab %q, which owns it; declare it in that lab", want.Origin, want, owner)
	case owner == p.spec.Name && !reconcile.AttrsOf[user](live).Enabled:
		return fmt.Errorf("%s: %s is disabled, so MinIO cannot take lab's mark off it; apply it once with enabled: true first", want.Origin, want)
	}
	return nil
}

// wantAddedAccess never takes access from a user that lab does not manage, not even access that lab gave.
func (p *provider) wantAddedAccess(name string, policy s3policy.Policy, live reconcile.Set) *reconcile.Resource {
	policy = s3policy.Merge(policy, reconcile.AttrsOf[access](live[reconcile.NewID(kind.StorageAccess, name)]).policy)
	if holder := live[reconcile.NewID(kind.StorageUser, name)]; holder != nil && holder.Mark.Lab == p.spec.Name {
		policy = s3policy.Merge(policy, reconcile.AttrsOf[user](holder).policy)
	}
	return addedAccessResource(name, accessBy(policy))
}

func (u user) Review(change *reconcile.Change) error {
	if change.Action == reconcile.Update && !u.Enabled && !change.Changes("enabled") && change.Changes("policies") {
		return errors.New("is disabled, and MinIO attaches no policy to a disabled user; apply it once with enabled: true, or give it managed: false")
	}
	if change.Changes("login") {
		change.Flag(reconcile.ReplacesSecret)
	}
	if u.generated && setsSecret(change) {
		change.Notes = append(change.Notes, secret.StorageUser(change.ID.Leaf()).Note())
	}
	return u.access.Review(change)
}

func (a access) Review(*reconcile.Change) error { return a.policy.CheckSize() }

func setsSecret(change *reconcile.Change) bool {
	return change.Kind == kind.StorageUser && (change.Action == reconcile.Create || change.Changes("login"))
}
