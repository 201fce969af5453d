package polaris

import "github.com/lab/lab/internal/reconcile"

// ClientID returns the id with which a live principal logs in, or "" if there is no such principal.
func ClientID(live reconcile.Set, principal string) string {
	return reconcile.AttrsOf[principalAttrs](live[principalID(principal)]).ClientID
}
