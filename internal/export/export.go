// Package export writes a spec from a live stack, and checks by planning it that it changes nothing but ownership.
package export

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lab/lab/internal/draft"
	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/stack"
	"github.com/lab/lab/specs"
)

// Options say what to export, and how to load the result as the given spec was loaded.
type Options struct {
	// Tables adds the tables and views that no lab owns.
	Tables  bool
	Timeout time.Duration
	Load    specs.Options
}

// A Result is an exported spec. Its JSON form is part of lab's output.
type Result struct {
	Spec string `json:"spec"`
	// Notes lists what the spec does not express, and what its reader has to know.
	Notes []string `json:"notes"`
	// Adoptions counts the things that an apply would take over.
	Adoptions int `json:"adoptions"`
	// Differences lists what a plan of the spec shows besides adoptions.
	Differences []string `json:"differences"`
}

// Live exports what the providers of a spec hold. The path is that of the spec, beside which the result belongs.
func Live(ctx context.Context, path string, spec *specs.Spec, options Options) (Result, error) {
	servers := stack.Options{Timeout: options.Timeout}
	d, err := servers.Draft(ctx, spec, options.Tables)
	if err != nil {
		return Result{}, err
	}
	doc := d.Document()
	if err := doc.KeepWritten(spec); err != nil {
		return Result{}, err
	}
	for {
		exported, err := doc.Load(path, options.Load)
		if err != nil {
			return Result{}, err
		}
		lab, err := servers.Open(exported)
		if err != nil {
			return Result{}, err
		}
		plan, refusal := lab.Plan(ctx)
		if err := errors.Join(lab.Close(), ctx.Err()); err != nil {
			return Result{}, err
		}
		check := checker{draft: d, doc: doc, Result: Result{Differences: []string{}}}
		if refusal != nil {
			check.refusal(refusal)
		} else {
			check.plan(plan)
		}
		if check.edited {
			continue
		}
		for _, difference := range check.Differences {
			d.Note("%s", difference)
		}
		check.Spec, check.Notes = doc.Text(), append([]string{}, d.Notes()...)
		return check.Result, nil
	}
}

// A checker gives managed: false to each thing that its adoption would alter. What the lab owns already it can only report.
type checker struct {
	Result
	draft  *draft.Draft
	doc    *draft.Document
	edited bool
}

func (c *checker) leaveAlone(origin, reason string) {
	c.edited = c.doc.LeaveAlone(origin, reason) || c.edited
}

var placed = regexp.MustCompile(`^(.*?:[0-9]+:[0-9]+): (.*)`)

func (c *checker) refusal(err error) {
	for line := range strings.Lines(err.Error()) {
		if match := placed.FindStringSubmatch(line); match != nil {
			line = match[2]
			reason, _, _ := strings.Cut(line, "; ")
			c.leaveAlone(match[1], reason)
		}
		c.Differences = append(c.Differences, "a plan of this spec fails: "+strings.TrimSpace(line))
	}
}

func (c *checker) plan(plan *reconcile.Plan) {
	before, after := plan.Before(), plan.After()
	for _, change := range plan.Changes {
		fields := alteredFields(change)
		if slices.Contains(change.Hazards, reconcile.Adopts) && fields == nil {
			c.Adoptions++
			continue
		}
		what := fmt.Sprintf("%s %s %s", change.Action, change.Kind, change.Name)
		if change.Action == reconcile.Update {
			what += " in " + strings.Join(fields, ", ")
		}
		c.Differences = append(c.Differences, "an apply of this spec would also "+what)
		ends := []reconcile.ID{change.ID}
		if change.IsLink() && change.Live != nil {
			ends = []reconcile.ID{change.Live.Link.Holder, change.Live.Link.Held}
		}
		for _, id := range ends {
			if end := after[id]; end != nil && !end.Markless && (before[id] == nil || !c.draft.Owns(before[id])) {
				c.leaveAlone(end.Origin, "adopting it would "+what)
			}
		}
	}
}

// alteredFields leaves out what an adoption writes in lab's own form with the same meaning, which the providers have seen to.
func alteredFields(change *reconcile.Change) (paths []string) {
	adopts := slices.Contains(change.Hazards, reconcile.Adopts)
	for _, field := range change.Fields {
		isMark := field.Path == "owner" || change.Kind == kind.TrinoFile ||
			change.Kind == kind.StorageUser && (field.Path == "policies" || field.Path == "access")
		if !adopts || !isMark {
			paths = append(paths, field.Path)
		}
	}
	return paths
}
