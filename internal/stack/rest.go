package stack

// Rest returns the lab as if its spec lacked what is skipped, for work that goes by the spec and not by the providers.
// It shares the connections, and its plans are still reviewed against the whole spec.
func (s *Stack) Rest() (rest *Stack, unchecked []string) {
	rest = new(*s)
	rest.Spec, unchecked = Without(s.Spec, s.Skipped)
	return rest, unchecked
}

// Skips reports whether a catalog of the spec is left out with a skipped provider.
func (s *Stack) Skips(catalog string) bool {
	rest, _ := Without(s.Spec, s.Skipped)
	_, isDeclared := s.Spec.Catalogs[catalog]
	_, isLeft := rest.Catalogs[catalog]
	return isDeclared && !isLeft
}
