package ssa

import (
	"context"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// applyEmptied calls apply, and again without each empty object that the server refuses as null.
// That is what it makes of an object from which an apply removes the last field. Other empty objects stay.
func applyEmptied(
	ctx context.Context,
	object *unstructured.Unstructured,
	apply func(context.Context, *unstructured.Unstructured) error,
) error {
	for {
		err := apply(ctx, object)
		refusal, isStatus := errors.AsType[*apierrors.StatusError](err)
		if !isStatus || !apierrors.IsInvalid(err) || refusal.ErrStatus.Details == nil {
			return err
		}
		removed := false
		for _, cause := range refusal.ErrStatus.Details.Causes {
			removed = removeEmpty(object, cause) || removed
		}
		if !removed {
			return err
		}
	}
}

func removeEmpty(object *unstructured.Unstructured, cause metav1.StatusCause) bool {
	path := strings.Split(cause.Field, ".")
	value, _, unreachable := unstructured.NestedFieldNoCopy(object.Object, path...)
	if unreachable != nil || !isHollow(value) || !strings.Contains(cause.Message, `"null"`) {
		return false
	}
	unstructured.RemoveNestedField(object.Object, path...)
	return true
}

// isHollow says whether a value is an object with nothing in it but other such objects.
func isHollow(value any) bool {
	entries, isObject := value.(map[string]any)
	for _, entry := range entries {
		if !isHollow(entry) {
			return false
		}
	}
	return isObject
}
