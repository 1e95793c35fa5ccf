package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool/internal/await"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

type applyFlags struct {
	files        *[]string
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
	f := &applyFlags{files: addFiles(command), output: addFormat(command, "")}
	command.Flags().BoolFunc("dry-run", "store nothing, and show the fields that would change", f.setDryRun)
	command.Flags().BoolVar(&f.wait, "wait", false, "wait until pools are Ready and instances are in their run strategy")
	command.Flags().StringVar(&f.options.FieldManager, "field-manager", "ironpool", "who owns the applied fields")
	command.Flags().BoolVar(&f.options.Force, "force-conflicts", false, "take fields that other managers hold")
	command.Args = cobra.MatchAll(needs(f.files), func(*cobra.Command, []string) error {
		if f.dryRun && f.wait {
			return errors.New("--wait has nothing to wait for after --dry-run")
		}
		if f.options.FieldManager == "" {
			return errors.New("--field-manager may not be empty")
		}
		return nil
	})
	command.RunE = does(addTimeout(command, 5*time.Minute), func(ctx context.Context, _ []string) error { return a.apply(ctx, f) })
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
	objects, err := a.admit(*f.files)
	if err != nil {
		return err
	}
	config, err := a.config()
	if err != nil {
		return err
	}
	client, err := ssa.NewForConfig(config)
	if err != nil {
		return err
	}
	if f.dryRun {
		f.options.DryRun = []string{metav1.DryRunAll}
	}
	results := []applied{}
	var outcomes []ssa.Result
	for _, object := range objects {
		slow := time.AfterFunc(2*time.Second, func() { a.progress("still applying %s (is its CRD installed? see 'ironpool crds')", describe(object)) })
		var result ssa.Result
		result, err = client.ApplyObject(ctx, object, f.options)
		if slow.Stop(); err != nil {
			err = a.stopped(err, len(results), len(objects), f.dryRun)
			break
		}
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
		err = a.wait(ctx, config, outcomes)
	}
	return err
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
	for _, change := range result.Changes {
		a.result("  %s: %s -> %s", change.Field, cmp.Or(string(change.Old), "(unset)"), cmp.Or(string(change.New), "(unset)"))
	}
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
