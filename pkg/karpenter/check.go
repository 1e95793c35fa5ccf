package karpenter

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/clock"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const (
	adviceLabelKey   = "write a name of up to 63 letters, digits, '-', '_' and '.', after at most one prefix such as example.com/"
	adviceLabelValue = "write up to 63 letters, digits, '-', '_' and '.', starting and ending with a letter or digit"
)

// Check finds what Karpenter's CRD accepts in a NodePool but Karpenter then cannot run: a schedule
// that does not parse, whatever its own RuntimeValidate refuses, requirements that no node can meet,
// and labels, annotations or taints that no NodeClaim or Node can carry.
//
// For an OpenshiftNodePool, pass what ToNodePool returns. The fields have the same paths in both.
func Check(nodePool *karpv1.NodePool) field.ErrorList {
	template, at := nodePool.Spec.Template, field.NewPath("spec", "template")
	errs := slices.Concat(
		checkName(nodePool.Name),
		checkBudgets(nodePool.Spec.Disruption.Budgets, field.NewPath("spec", "disruption", "budgets")),
		checkLabels(template.Labels, at.Child("metadata", "labels")),
		checkAnnotations(template.Annotations, at.Child("metadata", "annotations")),
		checkClass(template.Spec.NodeClassRef, at.Child("spec", "nodeClassRef")),
		checkTaints(template.Spec, at.Child("spec")),
		checkRequirements(nodePool, at),
	)
	if len(errs) > 0 {
		return errs
	}
	// For any rule of Karpenter's that has no entry to blame above.
	if err := nodePool.RuntimeValidate(quiet()); err != nil {
		return field.ErrorList{field.Invalid(at, field.OmitValueType{}, err.Error())}
	}
	return nil
}

// quiet is a context for Karpenter's checks, which take one only to log.
func quiet() context.Context { return logr.NewContext(context.Background(), logr.Discard()) }

func checkName(name string) field.ErrorList {
	if len(name) <= content.LabelValueMaxLength {
		return nil
	}
	return field.ErrorList{field.Invalid(field.NewPath("metadata", "name"), name,
		"over 63 characters it cannot label a node, so Karpenter launches none and starves other pools: shorten it")}
}

func checkClass(class *karpv1.NodeClassReference, at *field.Path) field.ErrorList {
	switch {
	case class == nil:
		return field.ErrorList{field.Required(at, "")}
	case len(content.IsLabelValue(class.Name)) > 0:
		return field.ErrorList{field.Invalid(at.Child("name"), class.Name, "Karpenter puts it in a label: "+adviceLabelValue)}
	}
	return nil
}

func checkBudgets(budgets []karpv1.Budget, at *field.Path) (errs field.ErrorList) {
	for i, budget := range budgets {
		if _, err := strconv.ParseInt(strings.TrimSuffix(budget.Nodes, "%"), 10, 32); err != nil && budget.Nodes != "" {
			errs = append(errs, field.Invalid(at.Index(i).Child("nodes"), budget.Nodes, "write a percentage, or a number up to 2147483647"))
		}
		if budget.Schedule == nil {
			continue
		}
		if budget.Duration == nil {
			errs = append(errs, field.Required(at.Index(i).Child("duration"), "a schedule needs a duration"))
		} else if _, err := budget.IsActive(clock.RealClock{}); err != nil {
			_, cause, _ := strings.Cut(err.Error(), "invalid cron, ")
			cause, _, _ = strings.Cut(cause, " (cron=")
			errs = append(errs, field.Invalid(at.Index(i).Child("schedule"), *budget.Schedule, fmt.Sprintf(
				"Karpenter cannot parse it (%s), and would allow no disruption at any hour: write minute, hour, day, month "+
					"and weekday (0-6), in UTC, with ranges that run upwards", cause)))
		}
	}
	return errs
}

func checkLabels(labels map[string]string, at *field.Path) (errs field.ErrorList) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if detail := keyFault(key); detail != "" {
			errs = append(errs, field.Invalid(at.Key(key), key, detail))
		}
		if len(content.IsLabelValue(labels[key])) > 0 {
			errs = append(errs, field.Invalid(at.Key(key), labels[key], adviceLabelValue))
		}
	}
	return errs
}

// keyFault says why a pool may not set or require a label, or returns "".
func keyFault(key string) string {
	switch {
	case len(content.IsLabelKey(key)) > 0:
		return adviceLabelKey
	case key == karpv1.NodePoolLabelKey || karpv1.IsRestrictedLabel(key) != nil:
		return "Karpenter reserves this label: use a key in a domain of your own"
	}
	return ""
}

func checkAnnotations(annotations map[string]string, at *field.Path) (errs field.ErrorList) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if len(content.IsLabelKey(strings.ToLower(key))) > 0 {
			errs = append(errs, field.Invalid(at.Key(key), key, adviceLabelKey))
		}
	}
	if err := apivalidation.ValidateAnnotationsSize(annotations); err != nil {
		errs = append(errs, field.Invalid(at, field.OmitValueType{}, err.Error()))
	}
	return errs
}

func checkTaints(spec karpv1.NodeClaimTemplateSpec, at *field.Path) (errs field.ErrorList) {
	first := map[corev1.Taint]*field.Path{}
	check := func(taints []corev1.Taint, at *field.Path) {
		for i, taint := range taints {
			if len(content.IsLabelKey(taint.Key)) > 0 {
				errs = append(errs, field.Invalid(at.Index(i).Child("key"), taint.Key, adviceLabelKey))
			}
			// Karpenter checks it as a key, but a Node is refused unless it is a label's value.
			if len(content.IsLabelValue(taint.Value)) > 0 {
				errs = append(errs, field.Invalid(at.Index(i).Child("value"), taint.Value, adviceLabelValue))
			}
			pair := corev1.Taint{Key: taint.Key, Effect: taint.Effect}
			if earlier, twice := first[pair]; twice {
				errs = append(errs, field.Invalid(at.Index(i), field.OmitValueType{},
					fmt.Sprintf("duplicate taint Key/Effect pair %s=%s, also at %s: keep one", taint.Key, taint.Effect, earlier)))
				continue
			}
			first[pair] = at.Index(i)
		}
	}
	check(spec.Taints, at.Child("taints"))
	check(spec.StartupTaints, at.Child("startupTaints"))
	return errs
}
