package stack

import (
	"context"
	"errors"

	"github.com/lab/lab/internal/draft"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/specs"
)

// Draft reads all that the providers of a spec hold, whatever else it declares.
func (o Options) Draft(ctx context.Context, spec *specs.Spec, tables bool) (_ *draft.Draft, err error) {
	s, err := o.Open(emptied(spec))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	d := &draft.Draft{Spec: *emptied(spec), Tables: tables, IsSecret: s.IsSecret, Live: reconcile.Set{}}
	d.Expect, d.Silence, d.Allow, d.Include = nil, nil, nil, nil
	for name, catalog := range d.Catalogs {
		if catalog.Type == "polaris" {
			delete(d.Catalogs, name)
		}
	}
	// Each provider builds on those before it: storage, then the catalogs, then Trino.
	for _, provider := range s.Providers {
		if exporter, ok := provider.(draft.Exporter); ok {
			if err := exporter.Export(ctx, d); err != nil {
				return nil, err
			}
		}
	}
	return d, nil
}
