package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lab/lab/internal/access"
	"github.com/lab/lab/internal/render"
)

func newAccessCommand() *cobra.Command {
	var f accessFlags
	command := &cobra.Command{
		Use:   "access [TARGET]",
		Short: "Show who can do what",
		Long: `Access shows who can read, write, create and drop where, in the catalog, in Trino and in storage.
"some" is for only a part of the target or of the action, and "maybe" for what lab cannot decide.
A table or view is listed only where it differs from the rest of its namespace.`,
		Example: `  lab access
  lab access analytics.raw --live --format json`,
		RunE: func(command *cobra.Command, args []string) error {
			model, err := f.model(command.Context(), args...)
			var within *access.Target
			if err == nil && len(args) > 0 {
				within, err = model.Find(args[0])
			}
			if err != nil {
				return err
			}
			cells := model.Matrix(within)
			return f.print(map[string]any{"access": cells}, render.Matrix(cells))
		},
	}
	f.add(command)
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 1 {
			return errors.New("lab access takes one target at most; lab explain is for one principal")
		}
		return nil
	}
	return command
}

// accessFlags are for the commands that work from the spec alone, or from the servers.
type accessFlags struct {
	flags
	live bool
}

func (f *accessFlags) add(command *cobra.Command) {
	f.addServers(command)
	f.addSkip(command)
	command.Flags().BoolVar(&f.live, "live", false, "answer from what the servers hold, not from the spec")
}

// model takes the targets to exist, unless it can ask the servers.
func (f *accessFlags) model(ctx context.Context, targets ...string) (*access.Model, error) {
	spec, err := f.load(!f.live)
	if err != nil {
		return nil, err
	}
	if at, lacks := access.Lacks(spec); lacks {
		return nil, fmt.Errorf("%s: who has access depends on a variable here that is not set; set it", at)
	} else if !f.live {
		return access.Offline(spec, targets...).Model, nil
	}
	lab, err := f.options().Open(spec)
	if err != nil {
		return nil, err
	}
	model, err := lab.LiveAccess(ctx)
	return model, errors.Join(err, lab.Close())
}
