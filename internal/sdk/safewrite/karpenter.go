package safewrite

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/internal/sdk/threeway"
)

// The JSON of Karpenter's Go types does not say all that their values do. This file mends that by reflection,
// so that a program which has those types in its scheme is safe with no option, and any other does not link them.

const karpenterGroup = "karpenter.sh"

var (
	nodePools      = schema.GroupResource{Group: karpenterGroup, Resource: "nodepools"}
	karpenterKinds = map[schema.GroupResource]string{nodePools: "NodePool", {Group: karpenterGroup, Resource: "nodeclaims"}: "NodeClaim"}
)

// durationField is where a NillableDuration is, in Go and in JSON.
type durationField struct{ goPath, jsonPath string }

var (
	nodePoolDurations = []durationField{
		{"Spec.Template.Spec.ExpireAfter", "spec.template.spec.expireAfter"},
		{"Spec.Disruption.ConsolidateAfter", "spec.disruption.consolidateAfter"},
	}
	nodeClaimDuration = durationField{"Spec.ExpireAfter", "spec.expireAfter"}
)

// member follows a path of field names, and returns the zero Value if it leads nowhere.
func member(value reflect.Value, path string) reflect.Value {
	for name := range strings.SplitSeq(path, ".") {
		if value = reflect.Indirect(value); value.Kind() != reflect.Struct {
			return reflect.Value{}
		}
		value = value.FieldByName(name)
	}
	return value
}

// parentOf returns the object that holds the last field of a path, or nil, and that field's name.
func parentOf(content threeway.Object, path string) (parent threeway.Object, name string) {
	steps := strings.Split(path, ".")
	for _, step := range steps[:len(steps)-1] {
		content, _ = content[step].(threeway.Object)
	}
	return content, steps[len(steps)-1]
}

// mendKarpenters puts into an object's JSON its empty lists of budgets and reasons, and each duration that was edited after it was read.
func mendKarpenters(object runtime.Object, content threeway.Object) {
	root := reflect.ValueOf(object)
	for _, field := range append([]durationField{nodeClaimDuration}, nodePoolDurations...) {
		parent, name := parentOf(content, field.jsonPath)
		if value := member(root, field.goPath+".Duration"); value.IsValid() && parent != nil {
			duration, _ := reflect.TypeAssert[*time.Duration](value)
			parent[name] = spellDuration(duration, parent[name])
		}
	}

	budgets := member(root, "Spec.Disruption.Budgets")
	disruption, name := parentOf(content, budgetsPath)
	if disruption == nil || budgets.Kind() != reflect.Slice {
		return
	}
	if isEmptyList(budgets) {
		disruption[name] = []any{}
	}
	sent, _ := disruption[name].([]any)
	for i, budget := range sent {
		if budget, isObject := budget.(threeway.Object); isObject && isEmptyList(member(budgets.Index(i), "Reasons")) {
			budget["reasons"] = []any{}
		}
	}
}

// mayNeedMending says whether an edit touches a field that mendKarpenters is for.
func mayNeedMending(edited, stored runtime.Object) bool {
	return slices.ContainsFunc([]string{nodeClaimDuration.goPath, nodePoolDurations[0].goPath, "Spec.Disruption"}, func(path string) bool {
		now, before := member(reflect.ValueOf(edited), path), member(reflect.ValueOf(stored), path)
		return now.IsValid() && !reflect.DeepEqual(now.Interface(), before.Interface())
	})
}

func isEmptyList(value reflect.Value) bool {
	return value.Kind() == reflect.Slice && !value.IsNil() && value.Len() == 0
}

// spellDuration keeps the spelling that was read, as long as that is the duration's value.
func spellDuration(duration *time.Duration, written any) any {
	if duration == nil {
		return "Never"
	}
	text, _ := written.(string)
	if read, err := time.ParseDuration(text); err == nil && read == *duration {
		return text
	}
	return duration.String()
}

// ErrUnsetDuration is wrapped when a new NodePool has a duration that may be either unset or Never.
var ErrUnsetDuration = errors.New("is unset, which Karpenter's Go type cannot tell from Never")

// checkNewNodePool does not guess. To send Never for an unset duration turns expiry or consolidation off, and
// to send the default for a Never replaces nodes. A NodePool that was read from a server has no unset duration.
func checkNewNodePool(object runtime.Object) error {
	if read, isObject := object.(metav1.Object); isObject && (read.GetGeneration() > 0 || read.GetUID() != "") {
		return nil
	}
	var errs []error
	for _, field := range nodePoolDurations {
		if value := member(reflect.ValueOf(object), field.goPath); value.IsValid() && value.IsZero() {
			errs = append(errs, fmt.Errorf("%s %w: give it a duration, or ironpool's karpenter.Never()", field.jsonPath, ErrUnsetDuration))
		}
	}
	return errors.Join(errs...)
}
