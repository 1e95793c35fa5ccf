// Package apply carries a plan out, by server-side apply.
package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/plan"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// ClientSideApply is the field manager of kubectl apply.
const ClientSideApply = "kubectl-client-side-apply"

// Options say what to apply, and whom to tell.
type Options struct {
	plan.Options
	// TakeOver names field managers whose fields are taken first, so that those which the files leave out are removed.
	TakeOver []string
	DryRun   bool
	// Planned is told of each object's effects before anything is applied, and Applied of each object once it is.
	Planned func(plan.Entry)
	Applied func(Outcome)
	// Progress is told what takes long.
	Progress input.Notice
}

// Outcome is what came of one object.
type Outcome struct {
	ssa.Result
	given *unstructured.Unstructured
}

// Run applies nothing if any object has a fault, or would wipe a host that Allow does not name.
// If it stops midway, it returns the outcomes so far with its error.
func Run(ctx context.Context, config *rest.Config, options Options) (outcomes []Outcome, err error) {
	client, err := ssa.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	report, err := prepare(ctx, config, client, options)
	if err != nil {
		return nil, err
	}
	// The apply goes on whatever the plan has found against an object, and reports its own errors.
	for _, entry := range report.Entries {
		options.Planned(entry)
	}
	if options.DryRun {
		options.Apply.DryRun = []string{metav1.DryRunAll}
	} else if err := refuseWipes(report.Entries); err != nil {
		options.say("nothing was applied:")
		return nil, err
	}
	for _, object := range report.Objects {
		slow := time.AfterFunc(2*time.Second, func() {
			options.Progress.Say("still applying %s (is its CRD installed? see 'ironpool crds')", input.Describe(object))
		})
		result, err := client.ApplyObject(ctx, object, options.Apply)
		slow.Stop()
		if err != nil {
			return outcomes, options.stopped(err, len(outcomes), len(report.Objects))
		}
		options.noticeKubectl(result.Object)
		outcome := Outcome{Result: result, given: object}
		outcomes = append(outcomes, outcome)
		options.Applied(outcome)
	}
	return outcomes, nil
}

// refuseWipes stops an apply that would wipe a host, unless that is allowed. A node is replaced under its budgets, but a host's data is gone for good.
func refuseWipes(entries []plan.Entry) error {
	var wiping []plan.Entry
	for _, entry := range entries {
		kind, _ := kinds.Called(entry.Kind)
		isUnknown := len(entry.Errors) > 0 && (entry.Action == ssa.Configured || entry.NotJudged)
		if hasHosts := kind.Namespaced; hasHosts && isUnknown && !entry.Allowed {
			return fmt.Errorf("whether %s keeps its hosts is not known: %s", entry.Object(), strings.Join(entry.Errors, "; "))
		}
		if slices.Contains(entry.Effects, plan.ReprovisionsHost) {
			wiping = append(wiping, entry)
		}
	}
	return plan.Refusal(wiping)
}

// prepare returns the plan of the apply, once the fields have the owners that it needs.
func prepare(ctx context.Context, config *rest.Config, client *ssa.Client, options Options) (plan.Report, error) {
	options.ByIronpool = true
	report, err := plan.Make(ctx, config, options.Options)
	if err != nil {
		return plan.Report{}, err
	}
	if len(report.Faults) > 0 {
		options.say("nothing was applied:")
		return plan.Report{}, report.Faults
	}
	if len(options.TakeOver) == 0 {
		return report, nil
	}
	for _, object := range report.Objects {
		if err := client.MoveOwnership(ctx, object, options.Apply.FieldManager, options.TakeOver...); err != nil && !apierrors.IsNotFound(err) {
			return plan.Report{}, options.stopped(err, 0, len(report.Objects))
		}
	}
	// The effects depend on who owns the fields.
	return plan.Make(ctx, config, plan.Options{Objects: report.Objects, Allow: options.Allow, Apply: options.Apply, ByIronpool: true})
}

func (o Options) say(format string, args ...any) { input.Notice(o.Notice).Say(format, args...) }

func (o Options) noticeKubectl(object *unstructured.Unstructured) {
	if slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == ClientSideApply }) {
		o.say("note: %s still holds fields of %s, and those stay when you leave them out; --take-over %[1]s ends that",
			ClientSideApply, input.Describe(object))
	}
}

// stopped says how far the apply has come, and adds to its error what to do next.
func (o Options) stopped(err error, done, all int) error {
	if !o.DryRun {
		o.say("applied %d of %d objects", done, all)
	}
	var conflict *ssa.ConflictError
	var answer apierrors.APIStatus
	switch {
	case errors.As(err, &conflict):
		return fmt.Errorf("%w; leave those fields out, or take them with --force-conflicts", err)
	case errors.Is(err, baremetal.ErrOperatorField):
		return fmt.Errorf("%w; leave that field out", err)
	case o.DryRun:
		return err
	case errors.As(err, &answer) && !await.Transient(err):
		return fmt.Errorf("%w; fix that, then run the command again to finish", err)
	}
	return fmt.Errorf("%w; run the same command again to finish", err)
}
