package polaris

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/lab/lab/internal/kind"
	"github.com/lab/lab/internal/privilege"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/remote"
	"github.com/lab/lab/internal/secret"
	"github.com/lab/lab/specs"
)

type principalAttrs struct {
	ClientID string       `json:"clientId,omitempty"`
	Login    secret.Check `json:"login,omitempty"`

	generated bool
	// canReset is true when lab is root, the only principal that may set another's id or secret.
	canReset bool
}

func (p *Provider) readPrincipals(ctx context.Context, principals []entity) (reconcile.State, error) {
	if _, err := p.findSelf(principals); err != nil {
		return reconcile.State{}, err
	}
	stored, err := p.credentials.Read()
	if err != nil {
		return reconcile.State{}, err
	}
	return reconcile.ReadEach(ctx, principals, func(ctx context.Context, found entity) (state reconcile.State, err error) {
		resource := liveResource(principalID(found.Name), found)
		resource.LogsIn = true
		if p.isSelf(found.Name, found.ClientID) {
			resource.Pinned = pinnedOwn
		}
		attrs := principalAttrs{ClientID: found.ClientID}
		if declared, ok := p.spec.Principals[found.Name]; ok {
			holder := secret.Principal(found.Name)
			attrs.Login, err = p.checkLogin(ctx, found.ClientID, declared, stored.Login(holder))
			switch {
			case remote.As(err).Status == http.StatusNotImplemented:
				attrs.Login = secret.NotChecked
				state.Unchecked = []string{"the secrets of principals, since Polaris leaves every login to an identity provider"}
			case err != nil:
				return state, fmt.Errorf("checking the secret of %s: %w", resource, err)
			case attrs.Login == secret.NotChecked && !declared.Unmanaged() && resource.Pinned == "":
				state.Unchecked = []string{holder.Unchecked()}
			}
		}
		resource.Attrs = attrs
		state.Add(resource)
		return state, nil
	})
}

func (p *Provider) checkLogin(ctx context.Context, clientID string, declared specs.Principal, stored secret.Login) (secret.Check, error) {
	clientSecret := stored.Secret
	switch {
	case declared.ClientSecret.IsSet():
		clientSecret, _ = declared.ClientSecret.Reveal() // One that is not at hand is not checked.
	case stored.Pending && stored.Secret == "":
		return secret.Lost, nil
	case stored.Secret != "" && stored.ID != "" && stored.ID != clientID:
		// The principal was made anew, so the stored pair is that of its namesake.
		return secret.Refused, nil
	}
	if clientSecret == "" {
		return secret.NotChecked, nil
	}
	works, err := p.api.session.CanLogIn(ctx, clientID, clientSecret)
	if !works && stored.Pending && !declared.ClientSecret.IsSet() {
		return secret.Lost, err
	}
	return secret.Tried(works), err
}

func (p *Provider) wantPrincipal(name string, declared specs.Principal, live reconcile.Set) (state reconcile.State) {
	resource := p.wantEntity(principalID(name), declared.Ownership, principalProperties(declared), "principals", name)
	found := reconcile.AttrsOf[principalAttrs](live[resource.ID])
	// Managing the principal that lab logs in as could take away lab's own access.
	resource.Unmanaged = resource.Unmanaged || p.isSelf(name, found.ClientID)
	attrs := principalAttrs{
		ClientID:  cmp.Or(declared.ClientID, found.ClientID),
		Login:     found.Login.Wanted(),
		generated: !declared.ClientSecret.IsSet(),
		canReset:  p.isRoot(live),
	}
	resource.Attrs = attrs
	state.Add(resource)
	if needsSecret := live[resource.ID] == nil || attrs.Login != found.Login || attrs.ClientID != found.ClientID; needsSecret && attrs.generated && !resource.Unmanaged {
		state.Warnings = secret.Principal(name).RunnerWarning("clientSecret")
	}
	return state
}

func (p *Provider) isRoot(live reconcile.Set) bool {
	return p.isSelf(privilege.Root, reconcile.AttrsOf[principalAttrs](live[principalID(privilege.Root)]).ClientID)
}

func (a principalAttrs) Review(change *reconcile.Change) error {
	if !setsSecret(change) {
		return nil
	}
	if change.Action == reconcile.Update {
		change.Flag(reconcile.ReplacesSecret)
	}
	if a.generated {
		change.Notes = append(change.Notes, secret.Principal(change.ID.Leaf()).Note())
	}
	return nil
}

func setsSecret(change *reconcile.Change) bool {
	return change.Kind == kind.Principal && (change.Action == reconcile.Create || change.Changes("login") || change.Changes("clientId"))
}

// needsReset is false where the id and the secret that Polaris picks at creation will do.
func needsReset(change *reconcile.Change) bool {
	attrs := reconcile.AttrsOf[principalAttrs](change.Want)
	return change.Action == reconcile.Update || attrs.ClientID != "" || !attrs.generated
}

func (p *Provider) prepareLogins(changes []*reconcile.Change) error {
	var errs []error
	var holders []secret.Holder
	for _, change := range changes {
		if !setsSecret(change) {
			continue
		}
		name := change.ID.Leaf()
		declared := p.spec.Principals[name]
		_, err := declared.ClientSecret.Reveal()
		errs = append(errs, err)
		if needsReset(change) && !reconcile.AttrsOf[principalAttrs](change.Want).canReset {
			errs = append(errs, fmt.Errorf("%s: Polaris lets only root set the id or the secret of %s; %s",
				change.Want.Origin, change.Want, p.howToBeRoot()))
		}
		if usesFile(declared) {
			holders = append(holders, secret.Principal(name))
		}
	}
	return errors.Join(append(errs, p.credentials.CheckStore(holders))...)
}

// usesFile is true if Polaris picks the id or the secret, which then has to be kept somewhere.
func usesFile(declared specs.Principal) bool {
	return declared.ClientID == "" || !declared.ClientSecret.IsSet()
}

// withNewLogin runs a call that returns credentials, and stores what the spec does not give. The file says
// "pending" meanwhile, so that a secret lost on the way shows in the next plan. It keeps the old secret,
// which goes on working if the call never arrives.
func (p *Provider) withNewLogin(name string, obtain func() (login credentials, mayBeLost bool, err error)) error {
	declared, holder := p.spec.Principals[name], secret.Principal(name)
	if !declared.ClientSecret.IsSet() {
		old, err := p.credentials.Login(holder)
		if old.Pending = true; err == nil {
			err = p.credentials.Store(holder, old)
		}
		if err != nil {
			return err
		}
	}
	login, mayBeLost, err := obtain()
	switch {
	case err != nil && mayBeLost:
		return err
	case err != nil, !usesFile(declared):
		return errors.Join(err, p.credentials.Forget(holder))
	case declared.ClientSecret.IsSet():
		login.ClientSecret = ""
	}
	return p.credentials.Store(holder, secret.Login{ID: login.ClientID, Secret: login.ClientSecret})
}

func (p *Provider) replaceLogin(ctx context.Context, name string) error {
	return p.withNewLogin(name, func() (credentials, bool, error) { return p.reset(ctx, name) })
}

func (p *Provider) createPrincipal(ctx context.Context, change *reconcile.Change) error {
	return p.withNewLogin(change.ID.Leaf(), func() (credentials, bool, error) {
		const attempts = 3
		for range attempts {
			var reply struct{ Credentials credentials }
			switch err := p.create(ctx, change, &reply); {
			case err != nil:
				// Only a refusal shows that no earlier attempt has made it.
				fault := remote.As(err)
				return credentials{}, fault.Unclear || fault.Status == 0 || fault.Status == http.StatusConflict, err
			case !needsReset(change) && reply.Credentials.ClientSecret != "":
				return reply.Credentials, false, nil
			// There is no secret if the reply was lost and a read found the principal.
			case reconcile.AttrsOf[principalAttrs](change.Want).canReset:
				return p.reset(ctx, change.ID.Leaf())
			}
			// Nobody has its secret and it holds nothing yet, so it can be made anew.
			if err := p.remove(ctx, change.ID); err != nil {
				return credentials{}, true, err
			}
		}
		return credentials{}, false, errors.New("the reply with its secret was lost each time; check the network and any proxy in between")
	})
}

// storeID comes before a reset to the spec's secret. After it, a missing id would show in no plan.
func (p *Provider) storeID(ctx context.Context, name string) error {
	var found entity
	if err := p.api.call(ctx, http.MethodGet, principalsPath.to(name), nil, &found); err != nil {
		return err
	}
	return p.credentials.Store(secret.Principal(name), secret.Login{ID: found.ClientID})
}

// reset sets the id and the secret that the spec gives. Polaris keeps an omitted id and generates an omitted secret.
func (p *Provider) reset(ctx context.Context, name string) (login credentials, mayBeLost bool, err error) {
	declared := p.spec.Principals[name]
	chosen := credentials{ClientID: declared.ClientID}
	if chosen.ClientSecret, err = declared.ClientSecret.Reveal(); err == nil && chosen.ClientSecret != "" && chosen.ClientID == "" {
		err = p.storeID(ctx, name)
	}
	if err != nil {
		return login, true, err
	}
	var reply struct{ Credentials credentials }
	err = p.api.call(remote.Repeatable(ctx), http.MethodPost, principalsPath.to(name, "reset"), chosen, &reply)
	if err == nil && reply.Credentials.ClientSecret == "" {
		err = p.api.session.Stranger()
	}
	return reply.Credentials, true, err
}

// checkClientIDs refuses an id that is taken. Before 1.5 Polaris accepts one, and locks the other principal out.
func (p *Provider) checkClientIDs(live reconcile.Set) error {
	holders := map[string][]string{}
	for id, resource := range live {
		if attrs, ok := resource.Attrs.(principalAttrs); ok && p.spec.Principals[id.Leaf()].ClientID != attrs.ClientID {
			holders[attrs.ClientID] = append(holders[attrs.ClientID], id.Leaf())
		}
	}
	var problems specs.Problems
	for name, declared := range p.spec.Principals {
		if declared.ClientID != "" {
			holders[declared.ClientID] = append(holders[declared.ClientID], name)
		}
	}
	for name, declared := range p.spec.Principals {
		for _, other := range holders[declared.ClientID] {
			if declared.ClientID != "" && other != name {
				problems = append(problems, specs.Problem{Position: p.spec.Position("principals", name, "clientId"),
					Message: fmt.Sprintf("%s has the same clientId; choose another", principalID(other))})
			}
		}
	}
	return problems.Err()
}
