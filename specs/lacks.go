package specs

import "strings"

// Lacks reports whether a value at or below one of the paths depends on an unset variable, and where.
// A path is keys joined by dots, with * for every name. Only a spec that was loaded offline can lack a value.
func (s *Spec) Lacks(paths ...string) (Position, bool) {
	for _, keys := range paths {
		if found := s.source.findUnknown(strings.Split(keys, ".")); found != nil {
			return found.position(), true
		}
	}
	return Position{}, false
}

// findUnknown returns a value on the way along some keys, or anywhere below their end, that could not be read.
func (n *node) findUnknown(keys []string) *node {
	if n.unknown {
		return n
	}
	for _, child := range n.children {
		if len(keys) == 0 || keys[0] == "*" || keys[0] == child.key {
			if found := child.findUnknown(keys[min(1, len(keys)):]); found != nil {
				return found
			}
		}
	}
	return nil
}
