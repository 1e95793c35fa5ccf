package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/ironpool-dev/ironpool/pkg/plan"
)

type planFlags struct {
	*changeFlags
	output  planFormat
	offline bool
	failOn  string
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
		Short: "Say which nodes and hosts a change would disrupt, and fail if there are any",
		Example: `  ironpool plan -f fleet/ -o markdown    # in a pull request
  ironpool plan -f fleet/ --allow pool/general
  ironpool plan -f fleet/ --offline`,
	}
	f := &planFlags{changeFlags: a.addChangeFlags(command)}
	f.addGateFlags(command, "an object whose disruption is meant, such as pool/general or instance/db")
	f.addBase(command)
	command.Flags().VarP(&f.output, "output", "o", "print the result as json, yaml or markdown")
	command.Flags().BoolVar(&f.offline, "offline", false, "compare the files with their base, and ask no cluster")
	command.Flags().StringVar(&f.failOn, "fail-on", "disruption", "'disruption' exits with 3 on one, or on what is not judged; 'none' only reports")
	command.Args = cobra.MatchAll(f.check, func(*cobra.Command, []string) error {
		if f.failOn != "none" && f.failOn != "disruption" {
			return errors.New("--fail-on takes 'disruption' or 'none'")
		}
		return nil
	})
	command.RunE = withinTimeout(addTimeout(command, 5*time.Minute), func(ctx context.Context, _ []string) error { return a.plan(ctx, f) })
	return command
}

func (a *app) plan(ctx context.Context, f *planFlags) error {
	config, err := a.configToPlanWith(f)
	if err != nil {
		return err
	}
	options, err := a.planOptions(f.changeFlags)
	if err != nil {
		return err
	}
	options.Offline = f.offline
	report, err := plan.Make(ctx, config, options)
	if err != nil {
		return err
	}
	if err := a.showPlan(report, f.output.format); err != nil {
		return err
	}
	if err := report.Err(); f.failOn != "none" || !errors.Is(err, plan.ErrNotAllowed) {
		return err
	}
	return nil
}

// configToPlanWith never falls back on an offline plan, which sees less.
func (a *app) configToPlanWith(f *planFlags) (*rest.Config, error) {
	if f.offline {
		return nil, nil
	}
	config, err := a.config()
	if err == nil && config.Host == clientcmd.ClusterDefaults.Server && !a.namesAServer() {
		err = errors.New("there is no kubeconfig")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; to compare the files with their base and ask no cluster, add --offline", err)
	}
	return config, nil
}
