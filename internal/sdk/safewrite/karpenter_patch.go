package safewrite

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ironpool-dev/ironpool/internal/sdk/threeway"
)

// isNodePool says whether the write can change the spec of one of Karpenter's NodePools.
func (w Write) isNodePool() bool {
	return w.Subresource == "" && w.resource().GroupResource() == nodePools
}

const budgetsPath = "spec.disruption.budgets"

// mendPatched adds to a patched NodePool the edits that its patch cannot have, since that was made from the
// JSON which mendKarpenters is for. object is the caller's, as edited.
func (w Write) mendPatched(patched threeway.Object, patch []byte, object runtime.Object) error {
	asked, err := threeway.Decode(patch)
	if err != nil {
		return err
	}
	plain, err := threeway.Encoded(object)
	if err != nil {
		return err
	}
	meant, err := w.encode(object)
	if err != nil {
		return err
	}
	for _, field := range nodePoolDurations {
		if duration := valueAt(meant, field.jsonPath); duration != valueAt(plain, field.jsonPath) {
			setAt(patched, field.jsonPath, duration)
		}
	}

	budgets, stored := valueAt(meant, budgetsPath), valueAt(patched, budgetsPath)
	disruption, name := parentOf(asked, budgetsPath)
	_, isInPatch := disruption[name]
	version := object.(metav1.Object).GetResourceVersion()
	switch {
	case isInPatch || (version == "" && budgets != nil && withoutEmptyLists(budgets) == nil):
		setAt(patched, budgetsPath, budgets)
	case version != "" && budgets != nil && !reflect.DeepEqual(budgets, stored) && reflect.DeepEqual(withoutEmptyLists(budgets), withoutEmptyLists(stored)):
		// Only an empty list differs. That is the caller's edit unless another writer has come between, which the version then shows.
		// No budgets at all are not one, since the object may have only metadata.
		setAt(patched, budgetsPath, budgets)
		(&unstructured.Unstructured{Object: patched}).SetResourceVersion(version)
	}
	return nil
}

// withoutEmptyLists returns the JSON of some budgets as Karpenter's type writes it.
func withoutEmptyLists(budgets any) (written []any) {
	list, _ := runtime.DeepCopyJSONValue(budgets).([]any)
	for _, each := range list {
		budget, _ := each.(threeway.Object)
		if reasons, _ := budget["reasons"].([]any); len(reasons) == 0 {
			delete(budget, "reasons")
		}
		written = append(written, budget)
	}
	return written
}

func valueAt(content threeway.Object, path string) any {
	parent, name := parentOf(content, path)
	return parent[name]
}

// setAt removes the field for nil. It does nothing where the field's parent is missing.
func setAt(content threeway.Object, path string, value any) {
	parent, name := parentOf(content, path)
	if value == nil {
		delete(parent, name)
	} else if parent != nil {
		parent[name] = value
	}
}
