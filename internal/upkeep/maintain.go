package upkeep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/lab/lab/internal/catalogs"
	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/schema"
	"github.com/lab/lab/internal/tables"
)

// Options say what Maintain does besides expiring snapshots.
type Options struct {
	// Act is false for a preview, which writes nothing.
	Act                                 bool
	DeleteFiles, Compact, RemoveOrphans bool
	// OrphanAge is how old a file must be to count as an orphan, and not as a write in progress.
	OrphanAge time.Duration
	// Timeout is the deadline of each request to Trino.
	Timeout time.Duration
}

// A Report is what Maintain did, or would do. Its JSON form is part of lab's output.
type Report struct {
	Applied bool           `json:"applied"`
	Tables  []*TableReport `json:"tables"`
	Notes   []string       `json:"notes"`
}

// A TableReport is the part of a Report for one table.
type TableReport struct {
	Table string `json:"table"`
	// Retention is "" where nothing may expire.
	Retention string      `json:"retention"`
	Expired   []tables.ID `json:"expired"`
	// Restored names the refs that were made during the expiry, and put back after it.
	Restored   []string `json:"restoredRefs"`
	Files      []string `json:"deletedFiles"`
	Bytes      int64    `json:"deletedBytes"`
	Statements []string `json:"statements"`
	Notes      []string `json:"notes"`
	Error      string   `json:"error,omitempty"`

	name      tables.Name
	uuid      uuid.UUID
	retention time.Duration
	// order lists the planned snapshots, oldest first.
	order             []tables.ID
	planned           map[tables.ID]bool
	compacts, removes bool
	sharesWith        string
	err               error
}

func (t *TableReport) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

type maintenance struct {
	Options
	now      time.Time
	contents map[string]kind.Contents
	cleanup  *cleanup
}

// Maintain looks after a table, a namespace or a catalog, and with nil after every catalog of the spec.
// A table that fails stops no other. The report is nil only if nothing was changed.
func (l Lakehouse) Maintain(ctx context.Context, name *tables.Name, options Options) (*Report, error) {
	trino, err := l.connectTrino(options)
	if err != nil {
		return nil, err
	}
	found, err := l.find(ctx, name)
	if errors.Is(err, catalogs.ErrAbsent) {
		return nil, notFound(*name)
	} else if err != nil {
		return nil, err
	}
	m := maintenance{options, time.Now(), map[string]kind.Contents{}, newCleanup(l.newSurvey(name))}
	report := &Report{Applied: options.Act, Tables: []*TableReport{}, Notes: l.notes(options)}
	for _, name := range found.tables {
		if _, ok := m.contents[name.Catalog.Name]; !ok {
			m.contents[name.Catalog.Name] = kind.ContentsOf(l.Spec, name.Catalog.Name)
		}
		t := &TableReport{Table: name.String(), name: name, Expired: []tables.ID{}, Restored: []string{}, Files: []string{}, Statements: []string{}, Notes: []string{}}
		report.Tables, m.cleanup.reports[t.Table] = append(report.Tables, t), t
	}
	sideBySide(report.Tables, func(t *TableReport) { t.err = m.plan(ctx, t) })
	// This comes before the first commit: after it, a second run could no longer find the files.
	if err := m.cleanup.strikeOut(ctx, m.cleanup.isExpiring); err != nil {
		return nil, err
	}
	sideBySide(report.Tables, func(t *TableReport) {
		switch {
		case t.err != nil || len(t.planned) == 0:
		case options.Act:
			t.err = t.expire(ctx, m.now)
		default:
			t.Expired = t.order
		}
	})
	if options.Act {
		// Tags and tables may have come since. None can come to an expired snapshot any more.
		err = m.cleanup.strikeOut(ctx, skipNone)
	}
	if err == nil {
		m.cleanup.settle(ctx, options.Act)
		err = trino.runAll(ctx, report.Tables)
	}
	return report, errors.Join(err, report.finish(), ctx.Err())
}

func (m maintenance) plan(ctx context.Context, t *TableReport) error {
	loaded, err := t.name.Catalog.LoadListedTable(ctx, t.name.Levels)
	if errors.Is(err, catalogs.ErrAbsent) {
		t.note("it was dropped or renamed during this run")
		return nil
	} else if err != nil {
		return err
	}
	metadata, catalog := loaded.Metadata(), t.name.Catalog.Name
	t.uuid, t.compacts = metadata.TableUUID(), m.Compact && metadata.CurrentSnapshot() != nil
	if t.removes = m.RemoveOrphans && schema.MayExpire(metadata.Properties()); t.removes {
		m.cleanup.watchFolder(t, loaded.Location())
	}
	declared, isDeclared := m.contents[catalog].Retention(kind.In(catalog, kind.Table, t.name.Levels))
	retention, note, ok := retentionOf(metadata, declared, isDeclared)
	if note != "" {
		t.note("%s", note)
	}
	if !ok {
		return nil
	}
	t.retention, t.Retention, t.planned = retention, span(retention), map[tables.ID]bool{}
	for _, snapshot := range expirable(metadata, retention, m.now) {
		t.order, t.planned[tables.ID(snapshot.SnapshotID)] = append(t.order, tables.ID(snapshot.SnapshotID)), true
	}
	if m.DeleteFiles {
		return m.cleanup.add(ctx, t, loaded)
	}
	return nil
}

func (l Lakehouse) notes(options Options) []string {
	notes := []string{}
	if !options.DeleteFiles {
		notes = append(notes, "Expiry leaves the files of the snapshots; --delete-files deletes them in the same run.")
	}
	if !l.hasTrino() {
		notes = append(notes, "Compaction and orphan removal run on Trino, and the spec names no running one (providers.trino.url).")
	} else if !options.Compact && !options.RemoveOrphans {
		notes = append(notes, "--compact and --remove-orphans have Trino merge small files and delete stray ones.")
	}
	return notes
}

// finish returns the errors of all tables.
func (r *Report) finish() error {
	var errs []error
	for _, t := range r.Tables {
		slices.Sort(t.Files)
		if t.err != nil {
			t.Error, errs = t.err.Error(), append(errs, t.name.Fault(t.err))
		}
	}
	return errors.Join(errs...)
}
