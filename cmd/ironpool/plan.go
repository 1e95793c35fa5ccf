package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
	"github.com/ironpool-dev/ironpool/pkg/plan"
)

var errDisruptive = errors.New("the plan disrupts nodes or hosts")

type planFlags struct {
	in      *input
	others  *otherKinds
	output  planFormat
	base    []string
	gitOps  bool
	options metav1.ApplyOptions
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
		Short: "Say what apply would change, and which nodes and hosts that would disrupt",
		Example: `  ironpool plan -f pools/
  ironpool plan --gitops -k overlays/prod --base ../main/overlays/prod --fail-on disruption -o markdown`,
	}
	f := &planFlags{in: addInput(command), others: addOtherKinds(command)}
	command.Flags().VarP(&f.output, "output", "o", "print the result as json, yaml or markdown")
	command.Flags().BoolVar(&f.gitOps, "gitops", false, "plan the files as their own tool would apply them, with no right but get and list")
	command.Flags().StringArrayVar(&f.base, "base", nil, "the files as they were; what has left them is planned as deleted; may be repeated")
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
	input, err := a.admit(ctx, f.in, *f.others)
	if err != nil {
		return err
	}
	options := plan.Options{Apply: f.options, Skipped: input.skipped}
	if f.gitOps {
		options.Applier = plan.GitOps
	}
	if options.Base, err = a.readBase(ctx, f); err != nil {
		return err
	}
	if input.isEmpty() && len(options.Base) == 0 {
		return errNoneOfOurs
	}
	config, err := a.config()
	if err != nil {
		return err
	}

	// Another tool may apply an object that ironpool would not, so its effects are shown beside its faults.
	entries, err := plan.MakeWithOptions(ctx, config, slices.Concat(input.objects, input.faulty), options)
	if err != nil {
		return err
	}
	entries = withoutRepeatedFaults(entries, len(input.objects), len(input.faulty))
	report := planReport{entries: entries, unread: input.faults, notJudged: notJudged(entries, input.skipped)}
	if err := a.showPlan(report, f.output.format); err != nil {
		return err
	}

	faults := input.faults
	for _, entry := range entries {
		for _, problem := range entry.Errors {
			faults = append(faults, &manifest.Error{File: describeEntry(entry), Err: errors.New(problem)})
		}
	}
	if len(faults) > 0 {
		return faults
	}
	if f.failOn != "" && slices.ContainsFunc(entries, plan.Entry.Disrupts) {
		return errDisruptive
	}
	return nil
}

// withoutRepeatedFaults keeps of the faulty objects' entries only their effects.
func withoutRepeatedFaults(entries []plan.Entry, sound, faulty int) []plan.Entry {
	kept := slices.Clone(entries[:sound])
	for _, entry := range entries[sound : sound+faulty] {
		if entry.Disrupts() {
			entry.Errors = nil
			kept = append(kept, entry)
		}
	}
	return append(kept, entries[sound+faulty:]...)
}

// readBase reads the old files in the way that the new ones are given.
func (a *app) readBase(ctx context.Context, f *planFlags) (objects []*unstructured.Unstructured, err error) {
	in := &input{exclude: f.in.exclude, linted: true}
	for _, path := range f.base {
		if len(f.in.kustomizations) > 0 && isKustomization(path) {
			in.kustomizations = append(in.kustomizations, path)
		} else {
			in.files = append(in.files, path)
		}
	}
	documents, faults, err := a.read(ctx, in)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		if kind, ours := kinds.Of(document.Object.GroupVersionKind()); !ours || kind.Namespaced {
			if err := a.placeInNamespace(document.Object); err != nil {
				faults = append(faults, document.ErrorAt("metadata.namespace", err))
			}
		}
		objects = append(objects, document.Object)
	}
	if len(faults) > 0 {
		a.notice("--base cannot be read, so what has left the files is not known:")
		return nil, faults
	}
	return objects, nil
}

// noticeEffects says before an apply what the plan would. The apply goes on whatever that finds, and reports its own errors.
func (a *app) noticeEffects(
	ctx context.Context,
	config *rest.Config,
	objects []*unstructured.Unstructured,
	options metav1.ApplyOptions,
) error {
	entries, err := plan.MakeWithOptions(ctx, config, objects, plan.Options{Apply: options, Applier: plan.Ironpool})
	for i, entry := range entries {
		objects[i].SetNamespace(entry.Namespace)
		for _, detail := range entry.Details {
			a.notice("%s: %s", describe(objects[i]), describeEffect(detail))
		}
		a.showNotes(entry)
		if entry.Action != "" && len(entry.Errors) > 0 {
			a.notice("warning: %s: %s", describe(objects[i]), strings.Join(entry.Errors, "; "))
		}
	}
	return err
}
