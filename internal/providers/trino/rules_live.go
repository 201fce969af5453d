package trino

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lab/lab/internal/access"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/textfile"
)

// How long a server gets to read the file again, in refresh periods.
const (
	patienceInPlan  = 2
	patienceInApply = 8
)

func (p *Provider) readRules(ctx context.Context, accessControl *reconcile.Resource) (state reconcile.State, err error) {
	text, err := p.readFile(rulesID)
	if err != nil {
		return state, err
	}
	var attrs rulesAttrs
	resource := &reconcile.Resource{ID: rulesID, Found: reconcile.Found{OnDelete: reconcile.Deletes}}
	if text != nil {
		attrs, resource.Mark = parseRules(text)
		// An edit may have taken the mark out, but the file that points here still says whose it is.
		if resource.Mark.Lab == "" && accessControl != nil && accessControl.Mark.Owner(accessControlID) != "" {
			resource.Mark = reconcile.NewMark(accessControl.Mark.Lab, rulesID)
		}
		state.Add(resource)
	}
	if p.server != nil && access.WritesTrinoRules(p.spec) && !p.awaitsStart {
		attrs.Loaded, err = p.askServer(ctx, attrs)
	}
	// Trino does not start without usable files, so its absence cannot keep lab from writing them.
	if err != nil && ctx.Err() == nil && (text == nil || attrs.Unreadable || accessControl == nil) {
		state.Warn("trino-unchecked", "lab will write Trino's rules without seeing them loaded: "+err.Error())
		p.awaitsStart, err = true, nil
	}
	resource.Attrs = attrs
	return state, err
}

// askServer returns nil for a file without a revision, which is about to be replaced. It still finds out that the server is there.
func (p *Provider) askServer(ctx context.Context, live rulesAttrs) (*bool, error) {
	if live.Revision == "" {
		_, err := p.server.rulesState(ctx, "none", 0)
		return nil, err
	}
	state, err := p.server.rulesState(ctx, live.Revision, patienceInPlan)
	return new(state == rulesLoaded), err
}

func (p *Provider) writeRules(ctx context.Context, change *reconcile.Change) error {
	want, old := reconcile.AttrsOf[rulesAttrs](change.Want), reconcile.AttrsOf[rulesAttrs](change.Live)
	if err := textfile.Write(p.path(rulesID), want.text, fileMode); err != nil || p.server == nil {
		return err
	}
	if p.awaitsStart && (old.text == nil || old.Unreadable) {
		return nil
	}
	// Until the period has passed the server answers from the old file, and after a hand edit that has the same revision.
	time.Sleep(refreshPeriod)
	patience := patienceInApply
	if p.awaitsStart {
		patience = 0
	}
	state, err := p.server.rulesState(ctx, want.Revision, patience)
	switch {
	case state == rulesLoaded, p.awaitsStart && state != rulesBroken:
		return nil
	case err == nil && state == rulesBroken:
		err = fmt.Errorf("%s cannot load these rules, and fails every query while it has them; its log says why", p.server)
	case err == nil:
		err = fmt.Errorf("%s has not loaded these rules; check that it reads its files from configDir, that it was restarted after %s was written, "+
			"and that the user %q may run queries", p.server, accessControlFile, p.server.User)
	}
	if old.text == nil || old.Unreadable {
		return err
	}
	if restoreErr := textfile.Write(p.path(rulesID), old.text, fileMode); restoreErr != nil {
		return errors.Join(err, restoreErr)
	}
	return fmt.Errorf("%w; the old file is back in place", err)
}
