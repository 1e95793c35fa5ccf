package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

type applyFlags struct {
	in           *input
	others       *otherKinds
	takeOver     []string
	output       *format
	options      metav1.ApplyOptions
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
	f := &applyFlags{in: addInput(command), others: addOtherKinds(command), output: addFormat(command, "")}
	command.Flags().BoolFunc("dry-run", "store nothing, and show the fields that would change", f.setDryRun)
	command.Flags().BoolVar(&f.wait, "wait", false, "wait until pools are Ready, and instances, host pools and orders are as they ask")
	addApplyOptions(command, &f.options)
	command.Flags().StringArrayVar(&f.takeOver, "take-over", nil,
		"first take every field of this manager, such as "+clientSideApply+", so that those left out are removed")
	command.Args = cobra.MatchAll(f.in.required, func(*cobra.Command, []string) error {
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

func addApplyOptions(command *cobra.Command, options *metav1.ApplyOptions) {
	command.Flags().StringVar(&options.FieldManager, "field-manager", "ironpool", "who owns the applied fields")
	command.Flags().BoolVar(&options.Force, "force-conflicts", false, "take fields that other managers hold")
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
	input, err := a.admit(ctx, f.in, *f.others)
	if err != nil {
		return err
	}
	if input.isEmpty() {
		return errNoneOfOurs
	}
	objects, faults := input.objects, input.faults
	if len(faults) > 0 {
		a.notice("nothing was applied:")
		return faults
	}
	config, err := a.config()
	if err != nil {
		return err
	}
	client, err := ssa.NewForConfig(config)
	if err != nil {
		return err
	}
	// The effects depend on who owns the fields, so those move first.
	if err = f.moveOwnership(ctx, client, objects); err == nil {
		err = a.noticeEffects(ctx, config, objects, f.options)
	}
	if err != nil {
		return a.stopped(err, 0, len(objects), f.dryRun)
	}
	if f.dryRun {
		f.options.DryRun = []string{metav1.DryRunAll}
	}
	results := []applied{}
	var outcomes []ssa.Result
	for _, object := range objects {
		slow := time.AfterFunc(
			2*time.Second,
			func() { a.progress("still applying %s (is its CRD installed? see 'ironpool crds')", describe(object)) },
		)
		var result ssa.Result
		result, err = client.ApplyObject(ctx, object, f.options)
		if slow.Stop(); err != nil {
			err = a.stopped(err, len(results), len(objects), f.dryRun)
			break
		}
		object.SetNamespace(result.Object.GetNamespace()) // only the server knows whether another kind has one
		a.noticeKubectl(result.Object)
		results = append(results, applied{object.GetKind(), object.GetNamespace(), object.GetName(), result.Action, result.Changes})
		outcomes = append(outcomes, result)
		if *f.output == "" {
			a.show(object, result, f.dryRun)
		}
	}
	if *f.output != "" {
		err = cmp.Or(err, a.print(*f.output, results))
	}
	if err == nil && f.wait {
		err = a.waitForApplied(ctx, config, outcomes)
	}
	if err == nil && !f.dryRun {
		err = a.noticeHeldRestarts(objects, outcomes, f.wait)
	}
	return err
}

// noticeHeldRestarts names each instance whose restartTrigger was not written, since its host was not known to be on.
// With --wait that is a failure, as the hub would not have rebooted the host.
func (a *app) noticeHeldRestarts(objects []*unstructured.Unstructured, outcomes []ssa.Result, fails bool) (err error) {
	for i, outcome := range outcomes {
		if outcome.Object.GetKind() != kinds.BareMetalInstance {
			continue
		}
		given, givenErr := convert.To[osacv1alpha1.BareMetalInstance](objects[i])
		applied, appliedErr := convert.To[osacv1alpha1.BareMetalInstance](outcome.Object)
		if err := cmp.Or(givenErr, appliedErr); err != nil {
			return err
		}
		if !hostrules.IsRestartUnsent(applied, given.Spec.RestartTrigger) {
			continue
		}
		held := fmt.Errorf("%s: spec.restartTrigger was held back, since the host was not on and %w: apply again once it is Running",
			describe(objects[i]), baremetal.ErrNoReboot)
		if fails {
			err = errors.Join(err, held)
		} else {
			a.notice("warning: %s", held)
		}
	}
	return err
}

func (f *applyFlags) moveOwnership(ctx context.Context, client *ssa.Client, objects []*unstructured.Unstructured) error {
	if len(f.takeOver) == 0 {
		return nil
	}
	for _, object := range objects {
		if err := client.MoveOwnership(ctx, object, f.options.FieldManager, f.takeOver...); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

const clientSideApply = "kubectl-client-side-apply"

func (a *app) noticeKubectl(object *unstructured.Unstructured) {
	if slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == clientSideApply }) {
		a.notice(
			"note: %s still holds fields of %s, and those stay when you leave them out; --take-over %[1]s ends that",
			clientSideApply,
			describe(object),
		)
	}
}

func (a *app) show(object *unstructured.Unstructured, result ssa.Result, dryRun bool) {
	if !dryRun {
		a.result("%s %s", describe(object), result.Action)
		return
	}
	a.result("%s %s (dry run)", describe(object), result.Action)
	if result.Action == ssa.Configured && len(result.Changes) == 0 {
		a.result("  no value changes, only who owns the fields")
	}
	a.showChanges(result.Changes)
}

func (a *app) stopped(err error, done, all int, dryRun bool) error {
	var conflict *ssa.ConflictError
	var answer apierrors.APIStatus
	if !dryRun {
		a.notice("applied %d of %d objects", done, all)
	}
	switch {
	case errors.As(err, &conflict):
		return fmt.Errorf("%w; leave those fields out, or take them with --force-conflicts", err)
	case errors.Is(err, baremetal.ErrOperatorField):
		return fmt.Errorf("%w; leave that field out", err)
	case dryRun:
		return err
	case errors.As(err, &answer) && !await.Transient(err):
		return fmt.Errorf("%w; fix that, then run the command again to finish", err)
	}
	return fmt.Errorf("%w; run the same command again to finish", err)
}
