package minio

import (
	"context"
	"errors"
	"fmt"

	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/secret"
)

// Rotation returns what replaces a user's secret, or nil for a thing of another kind.
func (p *provider) Rotation(id reconcile.ID, live reconcile.Set) (func(context.Context) error, error) {
	if id.Kind() != kind.StorageUser {
		return nil, nil
	}
	if !reconcile.AttrsOf[user](live[id]).Enabled {
		return nil, fmt.Errorf("%s is disabled or missing, so no secret works for it; apply it with enabled: true first", id)
	}
	name := id.Leaf()
	return func(ctx context.Context) error { return p.rotate(ctx, name) }, p.credentials.CheckStore([]secret.Holder{secret.StorageUser(name)})
}

// rotate puts the old secret back into the file if the server still has it.
func (p *provider) rotate(ctx context.Context, name string) error {
	holder := secret.StorageUser(name)
	old, err := p.credentials.Login(holder)
	if err != nil {
		return err
	}
	if err = p.putSecret(ctx, name); err == nil || old.Secret == "" {
		return err
	}
	if works, _ := p.admin.CanLogIn(ctx, name, old.Secret); works {
		return errors.Join(err, p.credentials.Store(holder, old))
	}
	return err
}
