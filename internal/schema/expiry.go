package schema

import "strings"

// MaxSnapshotAge is the table property that holds a retention, in milliseconds, where every engine finds it.
const MaxSnapshotAge = "history.expire.max-snapshot-age-ms"

// MayExpire is false for a table whose property gc.enabled forbids engines to expire its snapshots or delete its files.
func MayExpire(properties map[string]string) bool {
	value, isSet := properties["gc.enabled"]
	return !isSet || strings.EqualFold(value, "true")
}
