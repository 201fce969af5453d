package verify

import (
	"context"
	"maps"
	"slices"

	"github.com/lab/lab/internal/access"
	"github.com/lab/lab/internal/stack"
)

// RunOnRest is Run for a lab that may skip providers. It lists them, and the catalogs that go with them, as not tried.
func RunOnRest(ctx context.Context, lab *stack.Stack, limit int) (*Result, error) {
	rest, _ := lab.Rest()
	result, err := Run(ctx, rest, limit)
	if err != nil {
		return nil, err
	}
	for _, provider := range lab.Skipped {
		layer := map[string]access.Layer{stack.SkipPolaris: access.Catalog, stack.SkipStorage: access.Storage, stack.SkipTrino: access.Trino}[provider]
		result.NotTried = slices.DeleteFunc(result.NotTried, func(other NotTried) bool { return other.Layer == layer })
		result.NotTried = append(result.NotTried, NotTried{layer, "everything, since it is skipped", []string{provider}})
	}
	catalogs := slices.DeleteFunc(slices.Sorted(maps.Keys(lab.Spec.Catalogs)), func(name string) bool { return !lab.Skips(name) })
	if len(catalogs) > 0 {
		result.NotTried = append(result.NotTried, NotTried{access.Catalog, "catalogs that need a skipped provider, on any server", catalogs})
	}
	return result, nil
}
