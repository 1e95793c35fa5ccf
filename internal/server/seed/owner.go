package seed

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/ironpool-dev/ironpool/applyconfiguration"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
)

var typeConverter = sync.OnceValue(func() managedfields.TypeConverter { return applyconfiguration.NewTypeConverter(scheme.Scheme) })

// firstOwner returns the managedFields that Create would give an object.
func firstOwner(object *unstructured.Unstructured) ([]metav1.ManagedFieldsEntry, error) {
	content := &unstructured.Unstructured{Object: map[string]any{"spec": object.Object["spec"]}}
	content.SetGroupVersionKind(object.GroupVersionKind())
	content.SetLabels(object.GetLabels())
	content.SetAnnotations(object.GetAnnotations())
	content.SetFinalizers(object.GetFinalizers())
	content.SetOwnerReferences(object.GetOwnerReferences())
	value, err := typeConverter().ObjectToTyped(content, typed.AllowDuplicates)
	if err != nil {
		return nil, err
	}
	comparison, err := value.Empty().Compare(value)
	if err != nil {
		return nil, err
	}
	unowned := fieldpath.NewSet(fieldpath.MakePathOrDie("apiVersion"), fieldpath.MakePathOrDie("kind"), fieldpath.MakePathOrDie("metadata"))
	fields, err := comparison.Added.Difference(unowned).ToJSON()
	if err != nil {
		return nil, err
	}
	return []metav1.ManagedFieldsEntry{{
		Manager: owner, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: object.GetAPIVersion(),
		Time: new(object.GetCreationTimestamp()), FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(fields)),
	}}, nil
}
