package upkeep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lab/lab/internal/tables"
	"github.com/lab/lab/internal/trinoclient"
	"github.com/lab/lab/specs"
)

// An engine has Trino do the work that grows with the data.
type engine struct {
	Options
	catalogs map[string]specs.TrinoCatalog
	client   *trinoclient.Client
}

func (l Lakehouse) hasTrino() bool {
	return l.Spec.Providers.Trino != nil && l.Spec.Providers.Trino.URL != ""
}

func (l Lakehouse) connectTrino(options Options) (e engine, err error) {
	e = engine{Options: options, catalogs: l.Spec.Trino.Catalogs}
	if !options.Compact && !options.RemoveOrphans {
		return e, nil
	} else if !l.hasTrino() {
		return e, errors.New("compaction and orphan removal run on Trino, and the spec names no running one; " +
			"set providers.trino.url, or leave out --compact and --remove-orphans")
	}
	e.client, err = trinoclient.New(l.Spec.Providers.Trino, options.Timeout)
	return e, err
}

// identifier refuses a name that Trino would read as that of another table.
func (e engine) identifier(name tables.Name) (string, error) {
	namespace, last := name.Levels[:len(name.Levels)-1], name.Levels[len(name.Levels)-1]
	if whole := strings.Join(name.Levels, ""); whole != strings.ToLower(whole) || strings.Contains(strings.Join(namespace, ""), ".") || strings.Contains(last, "$") {
		return "", errors.New("a name with capitals or a $, or a namespace with a dot, cannot be used on Trino; rename it, or use another engine")
	}
	for _, catalog := range slices.Insert(slices.Sorted(maps.Keys(e.catalogs)), 0, name.Catalog.Name) {
		if e.catalogs[catalog].Catalog == name.Catalog.Name {
			return trinoclient.Identifier(catalog, strings.Join(namespace, "."), last), nil
		}
	}
	return "", fmt.Errorf("no catalog of Trino leads to it; add %s to trino.catalogs, apply, and restart Trino", name.Catalog.Name)
}

// runAll takes one table at a time, since each statement may use the whole cluster. It stops if Trino cannot be reached.
func (e engine) runAll(ctx context.Context, reports []*TableReport) error {
	for _, t := range reports {
		for _, statement := range e.statements(t) {
			if e.Act {
				result, err := e.client.Run(ctx, statement, 0)
				if err != nil {
					return t.name.Fault(err)
				} else if result.Failure != "" {
					t.err = e.explain(statement, result.Failure)
					break
				}
			}
			t.Statements = append(t.Statements, statement)
		}
	}
	return nil
}

func (e engine) statements(t *TableReport) (statements []string) {
	if t.err != nil || !t.compacts && !t.removes {
		return nil
	}
	var name string
	if name, t.err = e.identifier(t.name); t.err != nil {
		return nil
	}
	if t.compacts {
		statements = append(statements, "ALTER TABLE "+name+" EXECUTE optimize")
	}
	if t.removes && t.sharesWith != "" {
		t.err = fmt.Errorf("its folder holds files of %s, which Trino would take for orphans, so none were removed; move one of the two", t.sharesWith)
	} else if t.removes {
		statements = append(statements, fmt.Sprintf("ALTER TABLE %s EXECUTE remove_orphan_files(retention_threshold => '%s')", name, span(e.OrphanAge)))
	}
	return statements
}

var failureName = regexp.MustCompile(`^[A-Z_]+$`)

func (e engine) explain(statement, failure string) error {
	advice := "its list of queries says why"
	switch {
	case failure == trinoclient.Denied:
		advice = fmt.Sprintf("let the user %q of providers.trino use the table", e.client.User)
	case failure == "INVALID_PROCEDURE_ARGUMENT":
		advice = "raise --orphan-age to the catalog's minimum retention for remove_orphan_files, which is 7d unless set"
	case failure == "CATALOG_NOT_FOUND":
		advice = "run lab apply, and restart Trino"
	case len(failure) > 60 || !failureName.MatchString(failure):
		failure = "an unknown fault"
	}
	return fmt.Errorf("%s failed %q with %s; %s", e.client, statement, failure, advice)
}
