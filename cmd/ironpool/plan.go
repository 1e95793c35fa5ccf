package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/pkg/manifest"
	"github.com/ironpool-dev/ironpool/pkg/plan"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

var errDisruptive = errors.New("the plan disrupts nodes or hosts")

type planFlags struct {
	in      *input
	others  *otherKinds
	output  *format
	options metav1.ApplyOptions
	failOn  string
}

func (a *app) planCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan -f PATH",
		Short: "Say what apply would change, and which nodes and hosts that would disrupt",
		Example: `  ironpool plan -f pools/
  ironpool plan -k overlays/prod --other-kinds skip --fail-on disruption -o json`,
	}
	f := &planFlags{in: addInput(command), others: addOtherKinds(command), output: addFormat(command, "")}
	addApplyOptions(command, &f.options)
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
	objects, faults, err := a.admit(ctx, f.in, *f.others)
	if err != nil {
		return err
	}
	config, err := a.config()
	if err != nil {
		return err
	}
	entries, err := plan.Make(ctx, config, objects, f.options)
	if err != nil {
		return err
	}
	for i, entry := range entries {
		objects[i].SetNamespace(entry.Namespace)
		if *f.output == "" {
			a.showEntry(objects[i], entry)
		}
		for _, problem := range entry.Errors {
			faults = append(faults, &manifest.Error{File: describe(objects[i]), Err: errors.New(problem)})
		}
	}
	if *f.output != "" {
		err = a.print(*f.output, entries)
	}
	switch {
	case err != nil:
		return err
	case len(faults) > 0:
		return faults
	case f.failOn != "" && slices.ContainsFunc(entries, plan.Entry.Disrupts):
		return errDisruptive
	}
	return nil
}

func (a *app) showEntry(object *unstructured.Unstructured, entry plan.Entry) {
	action := cmp.Or(string(entry.Action), "refused")
	if entry.Adopts {
		action += ", and adopts the NodePool"
	}
	a.result("%s %s", describe(object), action)
	a.showChanges(entry.Changes)
	for _, detail := range entry.Details {
		a.result("  %s", describeEffect(detail))
	}
}

func (a *app) showChanges(changes []ssa.Change) {
	for _, change := range changes {
		a.result("  %s: %s -> %s", change.Field, cmp.Or(string(change.Old), "(unset)"), cmp.Or(string(change.New), "(unset)"))
	}
}

func describeEffect(detail plan.Detail) string {
	return fmt.Sprintf("%s: %s (%s)", detail.Effect, detail.Summary, strings.Join(detail.Fields, ", "))
}

// noticeEffects says before an apply what the plan would. The apply goes on whatever that finds, and reports its own errors.
func (a *app) noticeEffects(
	ctx context.Context,
	config *rest.Config,
	objects []*unstructured.Unstructured,
	options metav1.ApplyOptions,
) error {
	entries, err := plan.Make(ctx, config, objects, options)
	for i, entry := range entries {
		objects[i].SetNamespace(entry.Namespace)
		for _, detail := range entry.Details {
			a.notice("%s: %s", describe(objects[i]), describeEffect(detail))
		}
		if entry.Action != "" && len(entry.Errors) > 0 {
			a.notice("warning: %s: %s", describe(objects[i]), strings.Join(entry.Errors, "; "))
		}
	}
	return err
}
