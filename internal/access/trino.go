package access

import (
	"slices"
	"strings"

	"github.com/lab/lab/internal/javaregex"
	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/privilege"
)

const informationSchema = "information_schema"

// inTrino needs the rules to let the user by, and the catalog and storage to let Trino by.
func (a *Actor) inTrino(action Action, t *Target, why *trace) (verdict Verdict) {
	if a.Kind == StorageUser {
		return No
	}
	for _, catalog := range a.m.trino.serving[t.catalog.name] {
		allowed := a.byRules(action, catalog.name, t, why)
		if allowed != No {
			behind := a.m.behindTrino(catalog, action, t)
			why.sawBehind(catalog, behind)
			allowed = min(allowed, behind)
		}
		verdict = max(verdict, allowed)
	}
	return verdict
}

// TrinoCatalogs returns the names under which Trino serves a target's catalog.
func (m *Model) TrinoCatalogs(t *Target) (names []string) {
	if m.Has(Trino, t) {
		for _, catalog := range m.trino.serving[t.catalog.name] {
			names = append(names, catalog.name)
		}
	}
	return names
}

// ByRules says what Trino's rules alone decide, for a table or for a new table in a namespace.
func (a *Actor) ByRules(action Action, trinoCatalog string, t *Target) Verdict {
	return a.byRules(action, trinoCatalog, t, nil)
}

func (a *Actor) trinoRules() userRules {
	if a.rules == nil {
		a.rules = a.m.trino.rulesFor(a.Subject)
	}
	return a.rules
}

func (a *Actor) byRules(action Action, catalog string, t *Target, why *trace) Verdict {
	switch e := a.m.trino; {
	case t.schema != strings.ToLower(t.schema) || t.table != strings.ToLower(t.table):
		why.say("Trino writes every name in lower case, so it cannot name this")
		return No
	case e.undecided != "":
		why.say(e.undecided)
		return Undecided
	}
	q := question{a.trinoRules(), catalog, t, why}
	verdict := q.ask(queriesSection, func(r *rule) Verdict { return verdictOf(r.has("execute")) })
	if verdict != No {
		verdict = min(verdict, q.ask(catalogsSection, func(r *rule) Verdict {
			return verdictOf(r.has("all") || r.has("owner") || action == Read && r.has("read-only"))
		}))
	}
	if verdict == No {
		return No
	}
	onTables := q.ask(tablesSection, func(r *rule) Verdict { return r.allows(action, t) })
	if action == Drop && onTables != Yes {
		// The owner of a schema can drop it with CASCADE, though not one table alone.
		onTables = max(onTables, min(Partly, q.ask(schemasSection, func(r *rule) Verdict { return verdictOf(r.has("owner")) })))
	}
	return min(verdict, onTables)
}

func (r *rule) allows(action Action, t *Target) Verdict {
	verdict := verdictOf(r.has("OWNERSHIP"))
	switch {
	case action == Create || action == Drop || action == Write && t.is(kind.View):
		return verdict
	case action == Read:
		verdict = verdictOf(r.has("SELECT") || r.has("GRANT_SELECT"))
	default:
		// An owner can change the table's columns and settings.
		verdict = max(min(verdict, Partly), verdictOf(r.has("INSERT")).beside(verdictOf(r.has("DELETE"))).beside(verdictOf(r.has("UPDATE"))))
	}
	if r.filters {
		return min(verdict, Undecided)
	} else if r.masks {
		return min(verdict, Partly)
	}
	return verdict
}

// A question is about one target, for one user.
type question struct {
	rules   userRules
	catalog string
	target  *Target
	why     *trace
}

// ask goes through a section as Trino does: the first match decides, and no match denies.
// A rule that fits only some tables, or that may fit, leaves the rest to the rules after it.
func (q question) ask(section string, outcome func(*rule) Verdict) Verdict {
	rules, isWritten := q.rules[section]
	if !isWritten {
		q.why.sawNoSection(section)
		return Yes
	}
	var before []Verdict
	verdict, unsure, decided := No, false, false
	for _, r := range rules {
		fit := min(r.who, q.fitOf(r.rule))
		if fit == misses {
			continue
		}
		q.why.sawRule(r.rule, fit, outcome(r.rule))
		if decided = fit == fits; decided {
			verdict = outcome(r.rule)
			break
		}
		before, unsure = append(before, outcome(r.rule)), unsure || fit == mayFit
	}
	if !decided {
		q.why.sawNoRule(section)
	}
	for _, other := range before {
		if other != verdict && unsure {
			return Undecided
		}
		verdict = verdict.beside(other)
	}
	return verdict
}

func (q question) fitOf(r *rule) fit {
	t, catalog := q.target, fitOf(r.catalog, q.catalog)
	switch {
	case catalog == misses:
		return misses
	case t.is(kind.Catalog):
		return min(catalog, fitOfNew(r.schema, t), fitOfNew(r.table, nil))
	case t.is(kind.Namespace):
		return min(catalog, fitOf(r.schema, t.schema), fitOfNew(r.table, t))
	}
	return min(catalog, fitOf(r.schema, t.schema), fitOf(r.table, t.table))
}

// fitOfNew is for a schema or table that may yet be made in a container. Those that are known are asked about one by one.
func fitOfNew(pattern *javaregex.Pattern, container *Target) fit {
	if pattern == nil || pattern.MatchesAll() {
		return fits
	}
	if pattern.Literals == nil || container == nil {
		return fitsSome
	}
	for _, name := range pattern.Literals {
		if !container.knows(name) {
			return fitsSome
		}
	}
	return misses
}

// knows reports whether a catalog has a schema, or a namespace a table or view, under a name that Trino's rules see.
func (t *Target) knows(name string) bool {
	if !t.is(kind.Catalog) {
		return slices.ContainsFunc(t.children, func(child *Target) bool { return child.table == name })
	}
	return name == informationSchema || t.catalog.schemas[name] != nil
}

// behindTrino says what Trino itself can do, as the one principal that it is to the catalog and to storage.
func (m *Model) behindTrino(catalog trinoCatalog, action Action, t *Target) Verdict {
	if action == Drop && t.catalog.enforced && !t.catalog.letsTrinoDrop(t.ID.Kind()) {
		return No
	}
	if catalog.principal == "" {
		return Yes
	}
	engine := m.Actor(Subject{Principal, catalog.principal})
	switch {
	case !t.catalog.enforced && len(engine.keys) > 0 && m.Has(Storage, t):
		return engine.own(Storage, action, t, nil)
	case !t.catalog.enforced:
		return Yes
	case action == Drop && !t.is(kind.View) && len(engine.unread) == 0 && !engine.Holds(t).Has(privilege.Of("TABLE_WRITE_DATA")):
		return No
	}
	return engine.direct(action, t, true)
}

func (c *catalogFacts) letsTrinoDrop(targetKind string) bool {
	if targetKind == kind.View {
		return privilege.AllowsViewDrop(c.properties)
	}
	return privilege.AllowsPurge(c.properties)
}
