package report

import (
	"context"
	"time"

	"github.com/lab/lab/internal/stack"
)

// ReadRest is Read for a lab that may skip providers. Any of them could decide an expectation, so then none is judged.
func ReadRest(ctx context.Context, lab *stack.Stack, now time.Time) (*Report, error) {
	rest, unchecked := lab.Rest()
	r, err := Read(ctx, rest, now)
	if err != nil || len(unchecked) == 0 {
		return r, err
	}
	for i := range r.Expectations {
		r.Expectations[i].Status, r.Expectations[i].Reasons = "undecided", []string{"not checked, since a provider is skipped"}
	}
	return r, nil
}
