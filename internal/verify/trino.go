package verify

import (
	"context"
	"net/http"
	"regexp"
	"sync"

	"github.com/lab/lab/internal/access"
	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/remote"
	"github.com/lab/lab/internal/trinoclient"
)

// Trino checks access while it analyses a statement, and this stops it there.
const validate = "EXPLAIN (TYPE VALIDATE) "

// A user's name travels in a header, which keeps only such text as it is.
var fitsHeader = regexp.MustCompile(`^[!-~]([ -~]*[!-~])?$`)

// A trinoUser is someone as whom Trino is asked.
type trinoUser struct {
	who    string
	actor  *access.Actor
	client *trinoclient.Client
}

func (v *verifier) onTrino(ctx context.Context, t *trial) error {
	targets := v.targetsWhere(func(target *access.Target) bool { return v.model.Has(access.Trino, target) })
	if v.logins.Trino == nil {
		for _, target := range targets {
			t.skip("everything, since providers.trino has no url", target.ID.Path()[0])
		}
		return nil
	} else if len(targets) == 0 {
		return nil
	}
	t.skipEmpty("reading, changing and owning a table", targets)
	served, columns := map[string][]*access.Target{}, map[*access.Target]func() (string, error){}
	var catalogs []string
	for _, target := range targets {
		columns[target] = sync.OnceValues(func() (string, error) { return v.firstColumn(ctx, target) })
		for _, catalog := range v.model.TrinoCatalogs(target) {
			if served[catalog] == nil {
				catalogs = append(catalogs, catalog)
			}
			served[catalog] = append(served[catalog], target)
		}
	}
	subjects := v.model.Subjects()
	clients, err := logIn(ctx, t, subjects, v.trinoClient)
	if err != nil {
		return err
	}
	for i, subject := range subjects {
		if clients[i] == nil {
			continue
		}
		user := trinoUser{subject.String(), v.model.Actor(v.inTrino(subject)), clients[i]}
		for _, catalog := range catalogs {
			user.addProbes(t, catalog, served[catalog], columns, v.unused)
		}
	}
	return nil
}

// inTrino gives anyone a name, since Trino wants one.
func (v *verifier) inTrino(subject access.Subject) access.Subject {
	if subject.Kind == access.Anyone {
		return access.Subject{Kind: access.TrinoUser, Name: v.unused}
	}
	return subject
}

func (v *verifier) trinoClient(ctx context.Context, t *trial, subject access.Subject) (*trinoclient.Client, error) {
	who, subject := subject.String(), v.inTrino(subject)
	switch {
	case subject.Kind == access.StorageUser:
		return nil, nil
	case subject.Kind == access.TrinoUsers:
		t.skip("users whom the rules know only by a pattern", subject.Name)
		return nil, nil
	case !fitsHeader.MatchString(subject.Name):
		t.skip("users whose name does not fit in an HTTP header", who)
		return nil, nil
	}
	client := v.logins.Trino.As(subject.Name)
	if !v.lab.Spec.Providers.Trino.Password.IsSet() || subject.Name == v.logins.Trino.User {
		return client, nil
	}
	// A refused impersonation would pass for a refusal of every action.
	result, err := client.Run(ctx, "SELECT 1", client.Deadline())
	if result.Failure == trinoclient.Denied || remote.As(err).Status == http.StatusForbidden {
		t.skip("users whom providers.trino.user may not impersonate, or who may run no query", who)
		return nil, nil
	}
	return client, err
}

func (u *trinoUser) addProbes(t *trial, catalog string, targets []*access.Target, columns map[*access.Target]func() (string, error), unused string) {
	name := func(target *access.Target) string {
		return trinoclient.Identifier(append([]string{catalog}, target.TrinoName()...)...)
	}
	by := func(action access.Action, how, start, end string) *method {
		return &method{u.who, action, how + " in Trino's catalog " + catalog, func(ctx context.Context, target *access.Target) (answer, error) {
			return u.ask(ctx, start+name(target)+end)
		}}
	}
	create := by(access.Create, "create a table", validate+"CREATE TABLE ", "."+unused+" AS SELECT 1 a")
	readTable := by(access.Read, "select from the table", validate+"SELECT * FROM ", "")
	readView := by(access.Read, "select from the view", validate+"SELECT * FROM ", "")
	remove := by(access.Write, "delete from the table", validate+"DELETE FROM ", "")
	// Trino validates DROP TABLE without a check. This asks for the same right, which is ownership.
	own := by(access.Drop, "act as the table's owner", "SHOW CREATE TABLE ", "")
	insert := &method{u.who, access.Write, "insert into the table in Trino's catalog " + catalog, func(ctx context.Context, target *access.Target) (answer, error) {
		if column, err := columns[target](); err == nil && column != "" {
			return u.ask(ctx, validate+"INSERT INTO "+name(target)+" ("+trinoclient.Identifier(column)+") VALUES (NULL)")
		}
		return answer{unclear: "inserting into a table whose columns lab cannot read"}, ctx.Err()
	}}
	for _, target := range targets {
		rules := func(action access.Action) access.Verdict { return u.actor.ByRules(action, catalog, target) }
		switch target.ID.Kind() {
		case kind.Namespace:
			t.add(create, target, rules(access.Create))
		case kind.View:
			if verdict := rules(access.Read); verdict == access.Yes {
				t.skip("an allowed read of a view, which also depends on what its owner may read", target.Name())
			} else {
				t.add(readView, target, verdict)
			}
		case kind.Table:
			reads, writes := rules(access.Read), rules(access.Write)
			t.add(readTable, target, reads)
			t.add(insert, target, writes)
			// A delete reads the table too.
			if writes == access.No || reads == access.Yes {
				t.add(remove, target, writes)
			}
			t.add(own, target, rules(access.Drop))
		}
	}
}

func (u *trinoUser) ask(ctx context.Context, statement string) (answer, error) {
	result, err := u.client.Run(ctx, statement, u.client.Deadline())
	if result.Failure == "" || result.Failure == trinoclient.Denied {
		return answer{allowed: result.Failure == ""}, err
	}
	return answer{unclear: "where " + u.client.Refusal(http.StatusOK, result.Failure, "the statement failed for another reason than the rules").Error()}, nil
}

// firstColumn returns "" for a table with no column.
func (v *verifier) firstColumn(ctx context.Context, target *access.Target) (string, error) {
	path := target.ID.Path()
	catalog, err := v.lab.Catalogs.Open(path[0])
	if err != nil {
		return "", err
	}
	table, err := catalog.LoadTable(ctx, path[1:])
	if err != nil || table.Schema().NumFields() == 0 {
		return "", err
	}
	return table.Schema().Field(0).Name, nil
}
