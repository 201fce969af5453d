package iceberg

import (
	"context"
	"errors"
	"maps"

	"github.com/lab/lab/internal/catalogs"
	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/schema"
)

// followRenames shows a table that is to be renamed under its new ID, so that the engine sees an update
// where it would have seen a drop and a create.
func (r *catalogReader) followRenames() {
	before := maps.Clone(r.found)
	due := schema.Renames(r.declared.Formers, func(id reconcile.ID) bool { return before[id] != nil })
	for _, former := range due {
		delete(r.found, former)
	}
	for id, former := range r.declared.Formers {
		_, isDue := due[id]
		resource := before[former]
		if !isDue {
			// An apply that stopped after the rename left the former name in the mark.
			if resource = r.found[id]; resource == nil || resource.Mark.Owner(former) == "" {
				continue
			}
		}
		attrs := reconcile.AttrsOf[tableAttrs](resource)
		attrs.Name, attrs.former, attrs.Unlisted = former.Name(), former, true
		resource.ID, resource.Needs, resource.Attrs = id, containers(id), attrs
		if owner := resource.Mark.Owner(former); owner != "" {
			resource.Mark.Address = reconcile.NewMark(owner, id).Address
		}
		r.found[id] = resource
	}
}

// Renames returns the new ID of each table in a catalog that an apply would rename, by its present ID.
func (p *Provider) Renames(ctx context.Context, name string) (map[reconcile.ID]reconcile.ID, error) {
	c, err := p.catalogs.Open(name)
	if err != nil {
		return nil, err
	}
	formers := kind.ContentsOf(p.spec, name).Formers
	listed, exists := map[reconcile.ID]bool{}, map[reconcile.ID]bool{}
	for id, former := range formers {
		for _, namespace := range []reconcile.ID{kind.Parent(id), kind.Parent(former)} {
			if listed[namespace] {
				continue
			}
			listed[namespace] = true
			tables, err := c.Tables(ctx, levelsOf(namespace))
			if err != nil && !errors.Is(err, catalogs.ErrAbsent) {
				return nil, err
			}
			for _, table := range tables {
				exists[kind.In(name, kind.Table, table)] = true
			}
		}
	}
	renames := map[reconcile.ID]reconcile.ID{}
	for id, former := range schema.Renames(formers, func(id reconcile.ID) bool { return exists[id] }) {
		renames[former] = id
	}
	return renames, nil
}
