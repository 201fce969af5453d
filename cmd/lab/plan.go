package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/render"
	"github.com/lab/lab/specs"
)

func newPlanCommand() *cobra.Command {
	var f flags
	var exitCode bool
	var out string
	command := &cobra.Command{
		Use:   "plan",
		Short: "Show what apply would change",
		Long: `Plan reads the servers and shows the changes that would make them match the spec. It writes nothing but --out.
A change with a hazard is shown with the --allow that apply will ask for.`,
		Example: `  lab plan
  lab plan -f lab.yaml -f prod.yaml            # with an overlay
  lab plan --out plan.json --format markdown   # for a pull request, and for apply --plan
  lab plan --target analytics.raw --skip trino
  lab plan --exit-code                         # exit 2 if there are changes`,
		RunE: func(command *cobra.Command, _ []string) error {
			_, plan, err := showPlan(command, &f, planSummary)
			if err == nil && out != "" {
				err = savePlan(out, plan)
			}
			if err == nil && exitCode && len(plan.Changes) > 0 {
				return errDifference
			}
			return err
		},
	}
	f.addServers(command)
	f.addSkip(command)
	f.addTarget(command)
	f.addAllow(command)
	command.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 2 if there are changes")
	command.Flags().Var((*filePath)(&out), "out", "save the plan in this `file`, for apply --plan")
	return command
}

func planSummary(plan *reconcile.Plan) string {
	if len(plan.Changes) == 0 {
		return "No changes."
	}
	return "Plan: " + render.Counts(plan)
}

// showPlan returns as much as it got to: the spec if it loaded, and the plan if it was made.
func showPlan(command *cobra.Command, f *flags, summary func(*reconcile.Plan) string) (*specs.Spec, *reconcile.Plan, error) {
	text, err := f.text(os.Stdout)
	if err != nil {
		return nil, nil, err
	}
	spec, err := f.load(false)
	if err != nil {
		return nil, nil, f.printFailure(command, err)
	}
	lab, err := f.options().Open(spec)
	if err != nil {
		return spec, nil, f.printFailure(command, err)
	}
	plan, err := makePlan(command.Context(), lab.Engine)
	if err := errors.Join(err, lab.Close()); err != nil {
		return spec, nil, f.printFailure(command, err)
	}
	text.Allowed = lab.Consent(text.Allowed)
	if f.format == "markdown" {
		return spec, plan, printResult(text.Markdown(plan, summary(plan), ""))
	}
	return spec, plan, f.print(plan, text.Plan(plan, summary(plan)))
}

func makePlan(ctx context.Context, engine *reconcile.Engine) (*reconcile.Plan, error) {
	plan, err := engine.Plan(ctx)
	if err != nil {
		return nil, err
	}
	annotateWarnings(plan)
	return plan, nil
}

func annotateWarnings(plan *reconcile.Plan) {
	for _, warning := range plan.Warnings {
		annotate("warning", warning.Message)
	}
}
