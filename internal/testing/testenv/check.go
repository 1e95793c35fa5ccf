package testenv

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Want is an equality check for Eventually.
func Want[T any](got, want T) error {
	if !equality.Semantic.DeepEqual(got, want) {
		return fmt.Errorf("got %+v, want %+v", got, want)
	}
	return nil
}

// Gone is a check, for Eventually, that a Get found nothing.
func Gone[T any](_ T, err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return errors.Join(errors.New("the object is still there"), err)
}

// RequireContains checks that unstructured content has every value of want. Quantities may be respelled.
func RequireContains(t testing.TB, got, want any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		require.IsType(t, want, got)
		for key, value := range want {
			RequireContains(t, got.(map[string]any)[key], value)
		}
	case []any:
		require.Len(t, got, len(want))
		for i, value := range want {
			RequireContains(t, got.([]any)[i], value)
		}
	case int64:
		require.Zero(t, resource.NewQuantity(want, resource.DecimalSI).Cmp(resource.MustParse(fmt.Sprint(got))), "got %v, want %v", got, want)
	default:
		require.Equal(t, want, got)
	}
}
