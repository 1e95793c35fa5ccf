package builtin

import (
	"context"
	"maps"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/ironpool-dev/ironpool/internal/minor"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/rules"
)

// strategy is what the registry does to an object of any kind before it stores it.
type strategy struct {
	runtime.ObjectTyper
	names.NameGenerator
	minor.UpdateRules
	resource *Resource
	traits   traits
	// subresource is set if the update came through one.
	subresource string
}

func fieldOf(object runtime.Object, path ...string) reflect.Value {
	value := reflect.ValueOf(object).Elem()
	for _, name := range path {
		value = value.FieldByName(name)
	}
	return value
}

func (s strategy) NamespaceScoped() bool { return s.resource.Namespaced }

// Canonicalize drops the kind, which the real server's internal types do not have.
func (strategy) Canonicalize(object runtime.Object) {
	object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
}

func (strategy) WarningsOnCreate(context.Context, runtime.Object) []string { return nil }

func (strategy) WarningsOnUpdate(context.Context, runtime.Object, runtime.Object) []string {
	return nil
}

// DefaultGarbageCollectionPolicy keeps the old default of two kinds, which is to orphan.
func (s strategy) DefaultGarbageCollectionPolicy(context.Context) rest.GarbageCollectionPolicy {
	if kind := s.resource.Kind.Kind; kind == "Job" || kind == "ReplicationController" {
		return rest.OrphanDependents
	}
	return rest.DeleteDependents
}

// GetResetFields names what a write here cannot change, and so must not come to own.
func (s strategy) GetResetFields() map[fieldpath.APIVersion]*fieldpath.Set {
	if !s.resource.has("status") {
		return nil
	}
	reset := "status"
	if s.subresource == "status" || s.subresource == "approval" {
		reset = "spec"
	}
	version := fieldpath.APIVersion(s.resource.Kind.GroupVersion().String())
	return map[fieldpath.APIVersion]*fieldpath.Set{version: fieldpath.NewSet(fieldpath.MakePathOrDie(reset))}
}

func (s strategy) PrepareForCreate(ctx context.Context, object runtime.Object) {
	// A kubelet creates its Node with a status.
	if s.resource.has("status") && s.resource.Kind.Kind != "Node" {
		fieldOf(object, "Status").SetZero()
	}
	if s.traits.generation {
		object.(metav1.Object).SetGeneration(1)
	}
	prepareCreate(ctx, object)
}

func (s strategy) PrepareForUpdate(ctx context.Context, object, old runtime.Object) {
	switch s.subresource {
	case "", "scale":
		if s.resource.has("status") {
			fieldOf(object, "Status").Set(fieldOf(old, "Status"))
		}
		prepareUpdate(ctx, object, old)
	case "status":
		fieldOf(object, "Spec").Set(fieldOf(old, "Spec"))
		stampConditions(object)
		return
	case "binding":
		return
	default:
		keepAllBut(s.subresource, object, old)
		stampConditions(object)
	}
	if s.traits.generation && startsAGeneration(object, old) {
		object.(metav1.Object).SetGeneration(old.(metav1.Object).GetGeneration() + 1)
	}
}

// keepAllBut undoes every change that is not the subresource's to make.
func keepAllBut(subresource string, object, old runtime.Object) {
	kept := old.DeepCopyObject()
	switch asked := object.(type) {
	case *corev1.Namespace:
		kept.(*corev1.Namespace).Spec = asked.Spec
	case *certificatesv1.CertificateSigningRequest:
		kept.(*certificatesv1.CertificateSigningRequest).Status.Conditions = asked.Status.Conditions
	case *corev1.Pod:
		spec := &kept.(*corev1.Pod).Spec
		if subresource == "ephemeralcontainers" {
			spec.EphemeralContainers = asked.Spec.EphemeralContainers
			break
		}
		if !copyResources(spec.Containers, asked.Spec.Containers) || !copyResources(spec.InitContainers, asked.Spec.InitContainers) {
			return // The rules refuse it.
		}
	}
	fieldOf(object, "Spec").Set(fieldOf(kept, "Spec"))
	fieldOf(object, "Status").Set(fieldOf(kept, "Status"))
}

// copyResources says false if the lists are not of the same containers.
func copyResources(to, from []corev1.Container) bool {
	if !slices.EqualFunc(to, from, func(a, b corev1.Container) bool { return a.Name == b.Name }) {
		return false
	}
	for i := range to {
		to[i].Resources, to[i].ResizePolicy = from[i].Resources, from[i].ResizePolicy
	}
	return true
}

// stampConditions gives the conditions of a certificate request the times that they lack.
func stampConditions(object runtime.Object) {
	if request, isRequest := object.(*certificatesv1.CertificateSigningRequest); isRequest {
		for i := range request.Status.Conditions {
			or(&request.Status.Conditions[i].LastUpdateTime, metav1.Now())
			or(&request.Status.Conditions[i].LastTransitionTime, metav1.Now())
		}
	}
}

func startsAGeneration(object, old runtime.Object) bool {
	if deployment, ok := object.(*appsv1.Deployment); ok && !maps.Equal(deployment.Annotations, old.(*appsv1.Deployment).Annotations) {
		return true // they are copied to its ReplicaSets
	}
	for f := range reflect.TypeOf(object).Elem().Fields() {
		if !f.Anonymous && f.Name != "Status" &&
			!equality.Semantic.DeepEqual(fieldOf(object, f.Name).Interface(), fieldOf(old, f.Name).Interface()) {
			return true
		}
	}
	return false
}

func (s strategy) Validate(ctx context.Context, object runtime.Object) field.ErrorList {
	name := s.traits.name
	if name == nil {
		name = apivalidation.NameIsDNSSubdomain
	}
	errs := apivalidation.ValidateObjectMetaAccessor(object.(metav1.Object), s.resource.Namespaced, name, field.NewPath("metadata"))
	if !memstore.IsSeeding(ctx) { // A seed may be a copy of an object that is not new.
		errs = append(errs, rules.CheckNew(object)...)
	}
	return slices.Concat(errs, rules.Check(object), checkAllocations(ctx, object, nil))
}

func (s strategy) ValidateUpdate(ctx context.Context, object, old runtime.Object) field.ErrorList {
	switch {
	case s.subresource == "status" && !memstore.IsSeeding(ctx):
		return rules.CheckStatus(object, old)
	case s.subresource == "" || s.subresource == "scale":
		return slices.Concat(rules.CheckChange(object, old), rules.Check(object), checkAllocations(ctx, object, old))
	case memstore.IsSeeding(ctx):
		return nil
	}
	return rules.CheckSubresource(s.subresource, object, old)
}
