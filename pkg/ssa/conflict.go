package ssa

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ConflictError says that other managers hold fields that an apply would change. Trying again does
// not help; force does. A stale resourceVersion is not one, though apierrors.IsConflict holds for both.
type ConflictError struct {
	Kind, Namespace, Name string
	Conflicts             []Conflict

	cause error
}

// Conflict is one field and the manager that holds it.
type Conflict struct {
	Field   string `json:"field"`
	Manager string `json:"manager"`
}

func (e *ConflictError) Error() string {
	held := make([]string, len(e.Conflicts))
	for i, conflict := range e.Conflicts {
		held[i] = fmt.Sprintf("%s is held by %q", conflict.Field, conflict.Manager)
	}
	return fmt.Sprintf("apply %s %q: conflict: %s", e.Kind, strings.TrimPrefix(e.Namespace+"/"+e.Name, "/"), strings.Join(held, ", "))
}

func (e *ConflictError) Unwrap() error { return e.cause }

func asConflict(object *unstructured.Unstructured, err error) *ConflictError {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) || !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) {
		return nil
	}
	conflict := &ConflictError{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), cause: err}
	for _, cause := range answer.Status().Details.Causes {
		// The server gives the manager only in its message.
		var manager string
		if _, err := fmt.Sscanf(cause.Message, "conflict with %q", &manager); err != nil {
			manager = cause.Message
		}
		conflict.Conflicts = append(conflict.Conflicts, Conflict{strings.TrimPrefix(cause.Field, "."), manager})
	}
	return conflict
}
