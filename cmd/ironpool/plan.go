package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/ironpool-dev/ironpool/pkg/plan"
)

var errDisruptive = errors.New("the plan disrupts nodes or hosts")

type planFlags struct {
	*changeFlags
	output planFormat
	base   []string
	gitOps bool
	failOn string
}

// planFormat is a format that may also be markdown.
type planFormat struct{ format }

const markdown format = "markdown"

func (f *planFormat) Set(value string) error {
	if !slices.Contains([]format{"json", "yaml", markdown}, format(value)) {
		return errors.New("use json, yaml or markdown")
	}
	f.format = format(value)
	return nil
}

func (a *app) planCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan -f PATH",
		Short: "Say what apply would change, and which nodes and hosts that would disrupt",
		Example: `  ironpool plan -f pools/
  ironpool plan --gitops -k overlays/prod --base ../main/overlays/prod --fail-on disruption -o markdown`,
	}
	f := &planFlags{changeFlags: a.addChangeFlags(command)}
	command.Flags().VarP(&f.output, "output", "o", "print the result as json, yaml or markdown")
	command.Flags().BoolVar(&f.gitOps, "gitops", false, "plan the files as their own tool would apply them, with no right but get and list")
	command.Flags().StringArrayVar(&f.base, "base", nil, "the files as they were; what has left them is planned as deleted; may be repeated")
	command.Flags().StringVar(&f.failOn, "fail-on", "",
		"with 'disruption', exit with 3 if a node or host would be replaced, removed, restarted or stopped")
	command.Args = cobra.MatchAll(f.in.required, func(*cobra.Command, []string) error {
		if f.failOn != "" && f.failOn != "disruption" {
			return errors.New("--fail-on takes only 'disruption'")
		}
		return nil
	})
	command.RunE = withinTimeout(addTimeout(command, 5*time.Minute), func(ctx context.Context, _ []string) error { return a.plan(ctx, f) })
	return command
}

func (a *app) plan(ctx context.Context, f *planFlags) error {
	config, err := a.config()
	if err != nil {
		return err
	}
	options, err := a.planOptions(f.changeFlags)
	if err != nil {
		return err
	}
	options.Base = f.base
	if f.gitOps {
		options.Applier = plan.GitOps
	}
	report, err := plan.Make(ctx, config, options)
	if err != nil {
		return err
	}
	if err := a.showPlan(report, f.output.format); err != nil {
		return err
	}
	if err := report.Err(); err != nil {
		return err
	}
	if f.failOn != "" && report.Disrupts() {
		return errDisruptive
	}
	return nil
}
