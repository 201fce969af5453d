// Package trino provides Trino's configuration files, and checks that a running server has loaded the rules.
package trino

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lab/lab/internal/access"
	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/textfile"
	"github.com/lab/lab/internal/trinoclient"
	"github.com/lab/lab/specs"
)

const (
	rulesFile         = "rules.json"
	accessControlFile = "access-control.properties"
	groupsFile        = "groups.txt"
	groupProviderFile = "group-provider.properties"
	catalogFolder     = "catalog"
	propertiesSuffix  = ".properties"

	// The files hold no secret, and Trino usually runs as another user.
	fileMode = 0o644
	// refreshPeriod is how long Trino keeps the rules before it reads the file again.
	refreshPeriod = time.Second
)

var (
	rulesID         = reconcile.NewID(kind.TrinoFile, rulesFile)
	accessControlID = reconcile.NewID(kind.TrinoFile, accessControlFile)
	groupsID        = reconcile.NewID(kind.TrinoFile, groupsFile)
	groupProviderID = reconcile.NewID(kind.TrinoFile, groupProviderFile)
)

// Provider implements reconcile.Provider.
type Provider struct {
	spec *specs.Spec
	// server is nil if the spec has no url.
	server *server
	// awaitsStart is set once an apply has made a change that a running server cannot be expected to have.
	awaitsStart bool
}

// New returns the provider for the spec's Trino.
func New(spec *specs.Spec, timeout time.Duration) (*Provider, error) {
	p := &Provider{spec: spec}
	var err error
	if spec.Providers.Trino.URL != "" {
		p.server = &server{}
		p.server.Client, err = trinoclient.New(spec.Providers.Trino, timeout)
	}
	return p, err
}

func (p *Provider) path(id reconcile.ID) string {
	if id.Kind() == kind.TrinoCatalog {
		return filepath.Join(p.spec.Providers.Trino.ConfigDir, catalogFolder, id.Leaf()+propertiesSuffix)
	}
	return filepath.Join(p.spec.Providers.Trino.ConfigDir, id.Leaf())
}

// readFile returns nil if there is no such file.
func (p *Provider) readFile(id reconcile.ID) ([]byte, error) {
	text, err := os.ReadFile(p.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read Trino's files; check providers.trino.configDir: %w", err)
	}
	return append([]byte{}, text...), nil
}

// Read implements reconcile.Provider.
func (p *Provider) Read(ctx context.Context) (reconcile.State, error) {
	var state reconcile.State
	entries, err := os.ReadDir(filepath.Join(p.spec.Providers.Trino.ConfigDir, catalogFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return state, fmt.Errorf("cannot list Trino's catalogs; check providers.trino.configDir: %w", err)
	}
	ids := []reconcile.ID{accessControlID, groupProviderID, groupsID}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), propertiesSuffix); ok && !entry.IsDir() {
			ids = append(ids, reconcile.NewID(kind.TrinoCatalog, name))
		}
	}
	var accessControl *reconcile.Resource
	for _, id := range ids {
		text, err := p.readFile(id)
		if err != nil {
			return state, err
		} else if text == nil {
			continue
		}
		resource := livePropertiesFile(id, text)
		switch id {
		case accessControlID:
			accessControl, resource.Needs = resource, []reconcile.ID{rulesID}
		case groupProviderID:
			resource.Needs = []reconcile.ID{groupsID}
		case groupsID:
			resource = liveGroups(text)
		}
		state.Add(resource)
	}
	rules, err := p.readRules(ctx, accessControl)
	state.Merge(rules)
	return state, err
}

// Want implements reconcile.Provider.
func (p *Provider) Want(live reconcile.Set) (reconcile.State, error) {
	var state reconcile.State
	for name, declared := range p.spec.Trino.Catalogs {
		catalog := p.wantCatalog(name, declared)
		// A Trino that starts with a catalog and no access control lets everyone in, so an apply must not stop between the two.
		if access.WritesTrinoRules(p.spec) && live[accessControlID] == nil {
			catalog.Resources[0].Needs = append(catalog.Resources[0].Needs, accessControlID)
		}
		state.Merge(catalog)
	}
	state.Add(p.wantGroups()...)
	if !access.WritesTrinoRules(p.spec) {
		return state, nil
	}
	declared := kind.Declared(p.spec, specs.Ownership{}, "trino", "rules")
	rules, warnings, err := p.wantRules(live)
	state.Warnings = append(state.Warnings, warnings...)
	state.Add(
		&reconcile.Resource{ID: rulesID, Attrs: rules, Declared: declared},
		// A server that starts with this file and no rules exits.
		&reconcile.Resource{ID: accessControlID, Needs: []reconcile.ID{rulesID}, Declared: declared, Attrs: propertiesFile{Properties: map[string]string{
			"access-control.name": "file",
			// Trino's launcher links etc, in the working directory, to the configuration folder.
			"security.config-file":    "etc/" + rulesFile,
			"security.refresh-period": refreshPeriod.String(),
		}}},
	)
	return state, err
}

// Prepare implements reconcile.Preparer.
func (p *Provider) Prepare(changes []*reconcile.Change) error {
	for _, change := range changes {
		if change.ID == accessControlID && needsRestart(change) {
			p.awaitsStart = true
		}
	}
	const generousSize = 1 << 16
	return textfile.CheckWritable(p.path(changes[0].ID), generousSize, fileMode)
}

// Apply implements reconcile.Provider.
func (p *Provider) Apply(ctx context.Context, change *reconcile.Change) error {
	switch {
	case change.Action == reconcile.Delete:
		if err := os.Remove(p.path(change.ID)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	case change.ID == rulesID:
		return p.writeRules(ctx, change)
	case change.ID == groupsID:
		return textfile.Write(p.path(groupsID), reconcile.AttrsOf[groupsAttrs](change.Want).text(change.Mark), fileMode)
	case change.Want.Unmanaged:
		text, err := p.readFile(change.ID)
		if err != nil {
			return err
		}
		return textfile.Write(p.path(change.ID), withoutMark(text), fileMode)
	}
	return textfile.Write(p.path(change.ID), reconcile.AttrsOf[propertiesFile](change.Want).text(change.Mark), fileMode)
}

// Check says what state the server is in. The spec must have its url.
func (p *Provider) Check(ctx context.Context) (string, error) {
	return p.server.check(ctx, p.spec.Providers.Trino.Version)
}
