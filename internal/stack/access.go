package stack

import (
	"context"

	"github.com/lab/lab/internal/access"
	"github.com/lab/lab/internal/providers/polaris"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/specs"
)

// CheckOffline checks the access that a spec gives, with no server and no secret.
func CheckOffline(spec *specs.Spec) (warnings []specs.Problem, err error) { return access.Check(spec) }

func (s *Stack) reviewAccess(plan *reconcile.Plan) error {
	if s.Destroy {
		access.ReviewDestroy(s.Spec, plan, s.skippedLayers())
		return nil
	}
	return access.Review(s.Spec, plan, s.skippedLayers())
}

func (s *Stack) skippedLayers() (layers []access.Layer) {
	if len(s.unchecked) > 0 {
		for _, provider := range s.Skipped {
			layers = append(layers, map[string]access.Layer{SkipPolaris: access.Catalog, SkipStorage: access.Storage, SkipTrino: access.Trino}[provider])
		}
	}
	return layers
}

// ReadAllAccess makes the reads that follow take in what changes no plan but does decide access.
func (s *Stack) ReadAllAccess() {
	s.ReadBucketPolicies()
	for _, provider := range s.Providers {
		if management, ok := provider.(*polaris.Provider); ok {
			management.ReadsAllGrants = true
		}
	}
}

// LiveAccess returns the access that the servers give now.
func (s *Stack) LiveAccess(ctx context.Context) (*access.Model, error) {
	s.ReadAllAccess()
	live, err := s.Live(ctx)
	if err != nil {
		return nil, err
	}
	return access.FromSpec(s.Spec, live).In(live, s.skippedLayers()), nil
}
