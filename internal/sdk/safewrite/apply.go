package safewrite

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/ironpool-dev/ironpool/internal/sdk/threeway"
)

// apply sends an apply, and again without each empty object that the server refuses as null.
// That is what it makes of an object from which an apply removes the last field. Other empty objects stay.
func (w Write) apply(ctx context.Context, request Request) error {
	for {
		err := w.send(ctx, request)
		refusal, isStatus := errors.AsType[*apierrors.StatusError](err)
		if !isStatus || !apierrors.IsInvalid(err) || refusal.ErrStatus.Details == nil {
			return err
		}
		content, decodeErr := decodeApply(request.Body)
		if decodeErr != nil {
			return errors.Join(err, decodeErr)
		}
		removed := false
		for _, cause := range refusal.ErrStatus.Details.Causes {
			removed = removeEmpty(content, cause) || removed
		}
		if !removed {
			return err
		}
		if request.Body, err = json.Marshal(content); err != nil {
			return err
		}
	}
}

// decodeApply reads the body of an apply, which may be YAML if it was written by hand.
func decodeApply(body []byte) (threeway.Object, error) {
	if json.Valid(body) {
		return threeway.Decode(body) // A YAML parser refuses some JSON, and respells numbers.
	}
	text, err := yaml.YAMLToJSON(body)
	if err != nil {
		return nil, err
	}
	return threeway.Decode(text)
}

func removeEmpty(content threeway.Object, cause metav1.StatusCause) bool {
	path := strings.Split(cause.Field, ".")
	value, _, unreachable := unstructured.NestedFieldNoCopy(content, path...)
	if unreachable != nil || !isHollow(value) || !strings.Contains(cause.Message, `"null"`) {
		return false
	}
	unstructured.RemoveNestedField(content, path...)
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
