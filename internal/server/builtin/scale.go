package builtin

import (
	"context"
	"reflect"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// scales is the scale subresource of a workload.
type scales struct {
	resource *Resource
	workload part
}

func (scales) New() runtime.Object { return &autoscalingv1.Scale{} }

func (scales) Destroy() {}

func (s scales) Get(ctx context.Context, name string, options *metav1.GetOptions) (runtime.Object, error) {
	workload, err := s.workload.Get(ctx, name, options)
	if err != nil {
		return nil, err
	}
	return scaleOf(workload)
}

func scaleOf(workload runtime.Object) (*autoscalingv1.Scale, error) {
	metadata := workload.(metav1.Object)
	scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{
		Name: metadata.GetName(), Namespace: metadata.GetNamespace(), UID: metadata.GetUID(),
		ResourceVersion: metadata.GetResourceVersion(), CreationTimestamp: metadata.GetCreationTimestamp(),
	}}
	scale.Spec.Replicas = ptr.Deref(fieldOf(workload, "Spec", "Replicas").Interface().(*int32), 0)
	scale.Status.Replicas = fieldOf(workload, "Status", "Replicas").Interface().(int32)
	switch selector := fieldOf(workload, "Spec", "Selector").Interface().(type) {
	case map[string]string:
		scale.Status.Selector = labels.Set(selector).String()
	case *metav1.LabelSelector:
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		if err != nil {
			return nil, err
		}
		scale.Status.Selector = parsed.String()
	}
	return scale, nil
}

func (s scales) Update(ctx context.Context, name string, change rest.UpdatedObjectInfo, _ rest.ValidateObjectFunc,
	admit rest.ValidateObjectUpdateFunc, _ bool, options *metav1.UpdateOptions,
) (runtime.Object, bool, error) {
	version := s.resource.Kind.GroupVersion()
	replicas := managedfields.ResourcePathMappings{version.String(): fieldpath.MakePathOrDie("spec", "replicas")}
	scaled, err := edit(ctx, s.workload, name, options.DryRun, func(workload runtime.Object) error {
		metadata := workload.(metav1.Object)
		old, err := scaleOf(workload)
		if err != nil {
			return err
		}
		owners := managedfields.NewScaleHandler(metadata.GetManagedFields(), version, replicas)
		if old.ManagedFields, err = owners.ToSubresource(); err != nil {
			return err
		}
		asked, err := change.UpdatedObject(ctx, old.DeepCopy())
		if err != nil {
			return err
		}
		scale := asked.(*autoscalingv1.Scale)
		if errs := apivalidation.ValidateNonnegativeField(int64(scale.Spec.Replicas), field.NewPath("spec", "replicas")); len(errs) > 0 {
			return apierrors.NewInvalid(s.resource.kindOf("scale").GroupKind(), name, errs)
		}
		if err := admit(ctx, scale, old); err != nil {
			return err
		}
		entries, err := owners.ToParent(scale.ManagedFields)
		fieldOf(workload, "Spec", "Replicas").Set(reflect.ValueOf(&scale.Spec.Replicas))
		metadata.SetResourceVersion(scale.ResourceVersion)
		metadata.SetManagedFields(entries)
		return err
	})
	if err != nil {
		return nil, false, err
	}
	scale, err := scaleOf(scaled)
	return scale, false, err
}
