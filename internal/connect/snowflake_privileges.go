package connect

import (
	"maps"
	"slices"
	"strings"

	"github.com/lab/lab/internal/access"
	"github.com/lab/lab/internal/dotted"
	"github.com/lab/lab/internal/grants"
	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/privilege"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/route"
)

var (
	// seeing is what USAGE on a schema stands for.
	seeing = privilege.Of("NAMESPACE_LIST", "NAMESPACE_READ_PROPERTIES", "TABLE_LIST")
	// restated are the privileges that the script has an equivalent for. Others may imply some of these.
	restated = seeing | privilege.Of("TABLE_READ_PROPERTIES", "TABLE_READ_DATA", "TABLE_WRITE_DATA", "TABLE_CREATE")
)

// holdings are one catalog role's privileges, by their targets.
type holdings map[reconcile.ID][]string

func (s *session) heldByRoles(catalog string) (map[string]holdings, error) {
	known := reconcile.Set{}
	for target := range s.model.Targets(s.target(catalog)) {
		known[target.ID] = &reconcile.Resource{ID: target.ID}
	}
	state, err := grants.Declared(s.spec, catalog, known)
	held := map[string]holdings{}
	for _, link := range state.Resources {
		grant := grants.Of(link.ID)
		if held[grant.Role] == nil {
			held[grant.Role] = holdings{}
		}
		held[grant.Role][grant.Target] = append(held[grant.Role][grant.Target], grant.Privilege)
	}
	return held, err
}

// at returns what is granted on a target, with all that it implies.
func (h holdings) at(id reconcile.ID) (set privilege.Set) {
	for _, name := range h[id] {
		set |= privilege.Gives(name)
	}
	return set
}

// over returns what holds in a namespace, by grants on it and on all around it.
func (h holdings) over(namespace reconcile.ID) privilege.Set {
	path := namespace.Path()
	set := h.at(reconcile.NewID(kind.Catalog, path[0]))
	for depth := 2; depth <= len(path); depth++ {
		set |= h.at(reconcile.NewID(kind.Namespace, path[:depth]...))
	}
	return set
}

func (h holdings) targets() []reconcile.ID {
	return slices.SortedFunc(maps.Keys(h), func(a, b reconcile.ID) int { return strings.Compare(a.String(), b.String()) })
}

func tablePrivileges(set privilege.Set) string {
	switch {
	case set.Has(privilege.Of("TABLE_WRITE_DATA")):
		return "SELECT, INSERT, UPDATE, DELETE, TRUNCATE"
	case set.Has(privilege.Of("TABLE_READ_DATA")):
		return "SELECT"
	case set.Has(privilege.Of("TABLE_READ_PROPERTIES")):
		return "REFERENCES"
	}
	return ""
}

func (g *grantScript) catalogRole(r route.Route, name, role string, held holdings) {
	grant := func(what string) { g.statement("GRANT %s TO ROLE %s", what, role) }
	grant("USAGE ON DATABASE " + snowflakeName(r.Name))
	if needsVolume(r) {
		grant("USAGE ON EXTERNAL VOLUME " + g.objectFor(r.Name, "volume"))
	}
	catalog := reconcile.NewID(kind.Catalog, r.Name)
	if held.at(catalog).Has(privilege.Of("NAMESPACE_CREATE")) {
		grant("CREATE SCHEMA ON DATABASE " + snowflakeName(r.Name))
	}
	linked, _ := g.linkedNamespaces(r.Name)
	// A future grant on one schema cancels those on its database for every role, so all go schema by schema.
	for _, namespace := range g.namespaces(r.Name) {
		inSchema := schemaGrants(namespace, held)
		if inSchema != nil && !slices.Contains(linked, namespace) {
			g.note("Left out: %s, which %s cannot read, so it is not linked.", namespace.ID, g.who())
			continue
		}
		for _, what := range inSchema {
			grant(what)
		}
		// A comment, because it gives more than the lab does, and sqlfluff cannot check it.
		if held.over(namespace.ID).Has(privilege.Of("TABLE_CREATE")) {
			g.note("To let it make tables, which it then owns: GRANT CREATE ICEBERG TABLE ON SCHEMA %s TO ROLE %s;", snowflakeSchema(namespace.ID.Path()), role)
		}
	}
	for _, target := range held.targets() {
		g.noteUnmatched(target, held[target])
	}
	if held.at(catalog).HasAny(restated) {
		g.note("A grant on the whole catalog covers the schemas that the spec names, and no later one.")
	}
	for _, declared := range g.spec.Catalogs[r.Name].Roles[name].Grants {
		_, _, patterns := declared.Targets()
		for _, text := range patterns {
			if pattern, _ := dotted.ParsePattern(text); !pattern.IsLiteral() { // The loader has checked it.
				g.note("The pattern %s covers what the spec names, and nothing that engines make.", text)
			}
		}
	}
}

func schemaGrants(namespace *access.Target, held holdings) (what []string) {
	schema, set := snowflakeSchema(namespace.ID.Path()), held.over(namespace.ID)
	uses := set.HasAny(seeing)
	if privileges := tablePrivileges(set); privileges != "" {
		what = append(what, privileges+" ON ALL ICEBERG TABLES IN SCHEMA "+schema, privileges+" ON FUTURE ICEBERG TABLES IN SCHEMA "+schema)
	}
	for _, target := range held.targets() {
		if target.Kind() != kind.Table || kind.Parent(target) != namespace.ID {
			continue
		}
		if privileges := tablePrivileges(set | held.at(target)); privileges != tablePrivileges(set) {
			what = append(what, privileges+" ON TABLE "+snowflakeTable(target.Path()))
		}
		uses = uses || held.at(target).HasAny(seeing)
	}
	if !uses {
		return nil
	}
	return append([]string{"USAGE ON SCHEMA " + schema}, what...)
}

func (g *grantScript) noteUnmatched(target reconcile.ID, names []string) {
	matched := restated
	if target.Kind() == kind.Catalog {
		matched |= privilege.Of("NAMESPACE_CREATE")
	}
	var none, partly []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		switch {
		case matched.Has(privilege.Of(name)):
		case privilege.Gives(name).HasAny(matched &^ seeing &^ privilege.Of("TABLE_READ_PROPERTIES")):
			partly = append(partly, name)
		default:
			none = append(none, name)
		}
	}
	if none != nil {
		g.note("No equivalent on %s: %s.", target, strings.Join(none, ", "))
	}
	if partly != nil {
		g.note("Only in part on %s: %s. Altering and dropping take ownership in Snowflake.", target, strings.Join(partly, ", "))
	}
}
