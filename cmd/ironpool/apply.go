package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ironpool-dev/ironpool/internal/fleet/apply"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
	"github.com/ironpool-dev/ironpool/pkg/plan"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

type applyFlags struct {
	*changeFlags
	takeOver     []string
	output       *format
	dryRun, wait bool
}

// applied is one object in the result of -o.
type applied struct {
	Kind      string       `json:"kind"`
	Namespace string       `json:"namespace,omitempty"`
	Name      string       `json:"name"`
	Action    ssa.Action   `json:"action"`
	Changes   []ssa.Change `json:"changes,omitempty"`
}

func (a *app) applyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "apply -f PATH",
		Short: "Validate manifests, then apply them by server-side apply",
		Example: `  ironpool apply -f pools/ --dry-run    # shows the fields that would change
  ironpool apply -f pools/ --wait --timeout 10m`,
	}
	f := &applyFlags{changeFlags: a.addChangeFlags(command), output: addFormat(command, "")}
	f.addGateFlags(command, "an object whose hosts may be wiped, such as instance/db")
	command.Flags().BoolFunc("dry-run", "store nothing, and show the fields that would change", f.setDryRun)
	command.Flags().BoolVar(&f.wait, "wait", false, "wait until pools are Ready, and instances, host pools and orders are as they ask")
	command.Flags().StringArrayVar(&f.takeOver, "take-over", nil,
		"first take every field of this manager, such as "+apply.ClientSideApply+", so that those left out are removed")
	command.Args = cobra.MatchAll(f.check, func(*cobra.Command, []string) error {
		if f.dryRun && f.wait {
			return errors.New("--wait has nothing to wait for after --dry-run")
		}
		if f.dryRun && len(f.takeOver) > 0 {
			return errors.New("--take-over writes, so it cannot be part of --dry-run")
		}
		if f.options.FieldManager == "" {
			return errors.New("--field-manager may not be empty")
		}
		return nil
	})
	command.RunE = withinTimeout(addTimeout(command, 5*time.Minute), func(ctx context.Context, _ []string) error { return a.apply(ctx, f) })
	return command
}

// setDryRun also takes kubectl's words.
func (f *applyFlags) setDryRun(value string) error {
	switch value {
	case "true", "server":
		f.dryRun = true
	case "false", "none":
		f.dryRun = false
	default:
		return errors.New("a dry run asks the server; to check with no cluster, use 'ironpool validate'")
	}
	return nil
}

func (a *app) apply(ctx context.Context, f *applyFlags) error {
	config, err := a.config()
	if err != nil {
		return err
	}
	options := apply.Options{TakeOver: f.takeOver, DryRun: f.dryRun, Planned: a.noticeEffects, Progress: a.sayProgress}
	if options.Options, err = a.planOptions(f.changeFlags); err != nil {
		return err
	}
	results := []applied{}
	options.Applied = func(outcome apply.Outcome) {
		object := outcome.Object
		results = append(results, applied{object.GetKind(), object.GetNamespace(), object.GetName(), outcome.Action, outcome.Changes})
		if *f.output == "" {
			a.show(outcome.Result, f.dryRun)
		}
	}
	outcomes, err := apply.Run(ctx, config, options)
	if _, isRefused := errors.AsType[manifest.Errors](err); *f.output != "" && !isRefused && !errors.Is(err, plan.ErrNotAllowed) {
		err = errors.Join(err, a.print(*f.output, results))
	}
	if err != nil || f.dryRun {
		return err
	}
	if f.wait {
		if err := apply.Wait(ctx, config, outcomes, a.say, a.sayProgress); err != nil {
			return err
		}
	}
	return a.noticeHeldRestarts(outcomes, f.wait)
}

// noticeEffects says before an apply what the plan would.
func (a *app) noticeEffects(entry plan.Entry) {
	for _, detail := range entry.Details {
		a.notice("%s: %s", entry.Object(), describeEffect(detail))
	}
	a.showNotes(entry)
	if entry.Action != "" && len(entry.Errors) > 0 {
		a.notice("warning: %s: %s", entry.Object(), strings.Join(entry.Errors, "; "))
	}
}

// noticeHeldRestarts fails after a wait, since the hosts have then not rebooted as the caller would think.
func (a *app) noticeHeldRestarts(outcomes []apply.Outcome, hasWaited bool) (err error) {
	for _, outcome := range outcomes {
		held := outcome.HeldRestart()
		if errors.Is(held, baremetal.ErrNoReboot) && !hasWaited {
			a.notice("warning: %s", held)
			continue
		}
		err = errors.Join(err, held)
	}
	return err
}

func (a *app) show(result ssa.Result, dryRun bool) {
	object := result.Object
	if !dryRun {
		a.result("%s %s", input.Describe(object), result.Action)
		return
	}
	a.result("%s %s (dry run)", input.Describe(object), result.Action)
	if result.Action == ssa.Configured && len(result.Changes) == 0 {
		a.result("  no value changes, only who owns the fields")
	}
	a.showChanges(result.Changes)
}
