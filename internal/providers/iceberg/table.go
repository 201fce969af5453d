package iceberg

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/lab/lab/internal/evolve"
	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/schema"
	"github.com/lab/lab/specs"
)

// tableAttrs holds nothing about snapshots, so a write of data is never drift.
type tableAttrs struct {
	content
	// Name is set only around a rename.
	Name          string   `json:"name,omitempty"`
	FormatVersion int      `json:"formatVersion"`
	Columns       []string `json:"columns"`
	Identifier    []string `json:"identifier,omitempty"`
	PartitionBy   []string `json:"partitionBy,omitempty"`
	SortBy        []string `json:"sortBy,omitempty"`
	Location      string   `json:"location,omitempty"`

	// structure is that of the live table, or the one with which to create a wanted table.
	structure evolve.Table
	// uuid tells a live table from a later one of the same name.
	uuid string
	// layout and folder are for a wanted table. The folder is empty where the server chooses.
	layout evolve.Layout
	folder string
}

// Located tells the model of access where the files are, or "" for the usual place.
func (a tableAttrs) Located() string { return cmp.Or(a.Location, a.folder) }

func describeTable(structure evolve.Table) tableAttrs {
	layout := structure.Layout()
	return tableAttrs{
		FormatVersion: layout.FormatVersion, Columns: evolve.Texts(layout.Columns), Identifier: evolve.Texts(layout.Identifier),
		PartitionBy: evolve.Texts(layout.PartitionBy), SortBy: evolve.Texts(layout.SortBy), structure: structure,
	}
}

func liveTable(id reconcile.ID, metadata table.Metadata, common content) *reconcile.Resource {
	attrs := describeTable(evolve.Of(metadata))
	attrs.content, attrs.uuid, attrs.Location = common, metadata.TableUUID().String(), strings.TrimSuffix(metadata.Location(), "/")
	return liveResource(id, attrs, metadata.Properties(), reconcile.LosesData)
}

func readEach[In, Out any](items []In, read func(In) (Out, error)) []Out {
	values := make([]Out, len(items))
	for i, item := range items {
		values[i], _ = read(item) // The loader has checked them.
	}
	return values
}

func columnsOf(declared []specs.Column, formatVersion int) []schema.Field {
	return readEach(declared, func(c specs.Column) (schema.Field, error) { return schema.ReadColumn(schema.Column(c), formatVersion) })
}

func (w wanter) tables() ([]*reconcile.Resource, error) {
	var resources []*reconcile.Resource
	var errs []error
	for id, declared := range w.contents.Tables {
		resource := w.content(id, declared.Ownership, declared.Location)
		resources = append(resources, resource)
		if resource.Properties = declared.Properties; resource.Unmanaged {
			continue
		}
		errs = append(errs, w.checkNameIsFree(resource, kind.View), w.checkPolarisTakesName(resource))
		if retention, ok := w.contents.Retention(id); ok {
			resource.Properties = map[string]string{schema.MaxSnapshotAge: strconv.FormatInt(retention.Milliseconds(), 10)}
			maps.Copy(resource.Properties, declared.Properties)
		}
		var err error
		if resource.Attrs, err = w.tableAttrs(id, declared); err != nil {
			errs = append(errs, fmt.Errorf("%s: %s %w", resource.Origin, id, err))
		}
	}
	return resources, errors.Join(errs...)
}

// metadataTables are the names under which Java's library shows the inside of a table, as in orders.files.
var metadataTables = []string{
	"all_data_files", "all_delete_files", "all_entries", "all_files", "all_manifests", "data_files", "delete_files", "entries",
	"files", "history", "manifests", "metadata_log_entries", "partitions", "position_deletes", "refs", "snapshots",
}

// checkPolarisTakesName spares an apply a 500. To see whether raw.files is free, Polaris also looks for a table named raw,
// which its own checks then forbid. A table that has such a name already, or gets it by a rename, works.
func (w wanter) checkPolarisTakesName(resource *reconcile.Resource) error {
	catalog := w.spec.Catalogs[w.catalog]
	if catalog.Type != "polaris" || catalog.Connection != nil || w.live[resource.ID] != nil || !slices.Contains(metadataTables, strings.ToLower(resource.ID.Leaf())) {
		return nil
	}
	return fmt.Errorf("%s: Polaris cannot create %s, because it takes the name for that of an Iceberg metadata table; "+
		"choose another name, or create it under another and then rename it with renamedFrom", resource.Origin, resource)
}

func (w wanter) tableAttrs(id reconcile.ID, declared specs.Table) (any, error) {
	layout := evolve.Layout{
		FormatVersion: declared.FormatVersion,
		Columns:       columnsOf(declared.Columns, declared.FormatVersion),
		Identifier:    readEach(declared.Identifier, schema.ParsePath),
		PartitionBy:   readEach(declared.PartitionBy, schema.ParseTerm),
		SortBy:        readEach(declared.SortBy, schema.ParseSortTerm),
	}
	structure, err := evolve.New(layout)
	if err != nil {
		return nil, err
	}
	attrs, live := describeTable(structure), reconcile.AttrsOf[tableAttrs](w.live[id])
	attrs.layout, attrs.Location = layout, wantLocation(declared.Location, live.Location)
	if live.Name != "" {
		attrs.Name = id.Name()
	}
	// The library would put a SQL catalog's table into NAMESPACE.db, where Java's catalog does not.
	if attrs.folder = attrs.Location; w.spec.Catalogs[w.catalog].Type == "sql" {
		attrs.folder = cmp.Or(attrs.folder, usualFolder(w.spec, w.contents, id, w.live[kind.Parent(id)]))
	}
	return attrs, nil
}

// Review replaces the fields of the structure with the steps that change it.
func (a tableAttrs) Review(change *reconcile.Change) error {
	if change.Action == reconcile.Create {
		return nil
	}
	evolution, err := reconcile.AttrsOf[tableAttrs](change.Live).structure.To(a.layout)
	if err := cmp.Or(refuseMove(change), err); err != nil {
		return err
	}
	hideUnlisted(change)
	change.Fields = append(evolution.Steps, withoutFields(change.Fields, "formatVersion", "columns", "identifier", "partitionBy", "sortBy")...)
	change.Notes = append(change.Notes, evolution.Notes...)
	if evolution.DropsColumns {
		change.Flag(reconcile.LosesData)
	}
	if expiresSooner(change.Live.Properties, change.EditProperties(change.Live.Properties)) {
		change.Flag(reconcile.LosesData)
		change.Notes = append(change.Notes, "snapshots will expire sooner than they do now")
	}
	if change.Changes("name") {
		change.Notes = append(change.Notes, "the rename moves no file, and queries must use the new name")
	}
	return nil
}

// expiryDefaults are Iceberg's: five days, one snapshot, and branches and tags for ever.
var expiryDefaults = map[string]int64{
	table.MaxSnapshotAgeMsKey:   5 * 24 * 60 * 60 * 1000,
	table.MinSnapshotsToKeepKey: 1,
	table.MaxRefAgeMsKey:        math.MaxInt64,
}

func expiresSooner(before, after map[string]string) bool {
	if !schema.MayExpire(before) && schema.MayExpire(after) {
		return true
	}
	for key, fallback := range expiryDefaults {
		limit := func(properties map[string]string) int64 {
			if value, err := strconv.ParseInt(properties[key], 10, 64); err == nil {
				return value
			}
			return fallback
		}
		if limit(after) < limit(before) {
			return true
		}
	}
	return false
}
