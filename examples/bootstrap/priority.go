package main

import (
	"context"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulingac "k8s.io/client-go/applyconfigurations/scheduling/v1"
	schedulingclient "k8s.io/client-go/kubernetes/typed/scheduling/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

const (
	priorityName   = "bootstrap-critical"
	priorityValue  = 100000
	priorityPolicy = corev1.PreemptLowerPriority
)

// applyPriorityClass replaces the class when, and only when, one of its two immutable fields differs.
func applyPriorityClass(ctx context.Context, out io.Writer, config *rest.Config, client *ssa.Client) error {
	scheduling, err := schedulingclient.NewForConfig(config)
	if err != nil {
		return err
	}
	live, err := scheduling.PriorityClasses().Get(ctx, priorityName, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("read PriorityClass %q: %w", priorityName, err)
	}
	if err == nil && (live.Value != priorityValue || ptr.Deref(live.PreemptionPolicy, priorityPolicy) != priorityPolicy) {
		if err := scheduling.PriorityClasses().Delete(ctx, priorityName, *metav1.NewPreconditionDeleteOptions(string(live.UID))); err != nil {
			return fmt.Errorf("replace PriorityClass %q: %w", priorityName, err)
		}
		fmt.Fprintf(out, "PriorityClass/%s deleted, since an immutable field differs\n", priorityName)
	}
	result, err := client.Apply(ctx, schedulingac.PriorityClass(priorityName).
		WithValue(priorityValue).WithPreemptionPolicy(priorityPolicy).WithGlobalDefault(false), applyOptions())
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "PriorityClass/%s %s\n", priorityName, result.Action)
	return nil
}
