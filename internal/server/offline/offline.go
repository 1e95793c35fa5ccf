// Package offline judges an object of our kinds with the API server's own code and no server. pkg/validation documents it.
package offline

import (
	"cmp"
	"context"
	"fmt"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

// Create is validation.Create.
func Create(object runtime.Object) (*unstructured.Unstructured, field.ErrorList) {
	created, r, errs := decode(object)
	if created == nil {
		return nil, errs
	}
	r.create.PrepareForCreate(context.Background(), created)
	created.SetGeneration(0)
	return created, append(errs, r.create.Validate(context.Background(), r.asRequested(created))...)
}

// Update is validation.Update.
func Update(object, old runtime.Object) (*unstructured.Unstructured, field.ErrorList) {
	return update(object, old, func(r *rules) rest.RESTUpdateStrategy { return r.update })
}

// UpdateStatus is validation.UpdateStatus.
func UpdateStatus(object, old runtime.Object) (*unstructured.Unstructured, field.ErrorList) {
	return update(object, old, func(r *rules) rest.RESTUpdateStrategy { return r.status })
}

func update(object, old runtime.Object, strategyOf func(*rules) rest.RESTUpdateStrategy) (*unstructured.Unstructured, field.ErrorList) {
	stored, storedRules, errs := decode(old)
	if stored == nil {
		return nil, errs
	}
	updated, r, errs := decode(object)
	if updated == nil {
		return nil, errs
	}
	if r != storedRules {
		return nil, field.ErrorList{field.Invalid(field.NewPath("kind"), updated.GetKind(), "the old object is a "+stored.GetKind())}
	}
	// What the server carries over before it validates.
	updated.SetGeneration(stored.GetGeneration())
	updated.SetUID(cmp.Or(updated.GetUID(), stored.GetUID()))
	updated.SetCreationTimestamp(stored.GetCreationTimestamp())
	updated.SetDeletionTimestamp(cmp.Or(stored.GetDeletionTimestamp(), updated.GetDeletionTimestamp()))
	updated.SetDeletionGracePeriodSeconds(cmp.Or(updated.GetDeletionGracePeriodSeconds(), stored.GetDeletionGracePeriodSeconds()))

	ctx, strategy := context.Background(), strategyOf(r)
	strategy.PrepareForUpdate(ctx, updated, stored)
	requested := r.asRequested(updated)
	anyName := func(string, bool) []string { return nil } // it cannot change
	errs = append(
		errs,
		metavalidation.ValidateObjectMetaAccessor(requested, strategy.NamespaceScoped(), anyName, field.NewPath("metadata"))...)
	return updated, append(errs, strategy.ValidateUpdate(ctx, requested, r.asRequested(stored))...)
}

// asRequested fills in what a request's URL or the server would.
func (r *rules) asRequested(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	if r.create.NamespaceScoped() {
		object.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
	}
	if object.GetName() == "" && object.GetGenerateName() != "" {
		object.SetName(r.create.GenerateName(object.GetGenerateName()))
	}
	object.SetResourceVersion(cmp.Or(object.GetResourceVersion(), "1"))
	return object
}

// decode does what the server does to a request's body.
func decode(object runtime.Object) (*unstructured.Unstructured, *rules, field.ErrorList) {
	decoded, err := convert.Unstructured(object)
	if err != nil {
		return nil, nil, field.ErrorList{field.Invalid(field.NewPath("kind"), fmt.Sprintf("%T", object), err.Error())}
	}
	compiled, known := kinds()[decoded.GroupVersionKind()]
	if !known {
		return nil, nil, field.ErrorList{
			field.Invalid(field.NewPath("kind"), decoded.GetAPIVersion()+" "+decoded.GetKind(), "not one of ironpool's kinds"),
		}
	}
	r, err := compiled()
	if err != nil {
		return nil, nil, field.ErrorList{field.InternalError(field.NewPath("kind"), err)}
	}
	metadata, found, unknown, err := objectmeta.GetObjectMetaWithOptions(
		decoded.Object,
		objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true},
	)
	if err == nil && found {
		err = objectmeta.SetObjectMeta(decoded.Object, metadata)
	}
	if err != nil {
		return nil, nil, field.ErrorList{field.TypeInvalid(field.NewPath("metadata"), field.OmitValueType{}, err.Error())}
	}
	if !r.create.NamespaceScoped() {
		decoded.SetNamespace("")
	}
	unknown = append(
		unknown,
		pruning.PruneWithOptions(decoded.Object, r.schema, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	defaulting.PruneNonNullableNullsWithoutDefaults(decoded.Object, r.schema)
	defaulting.Default(decoded.Object, r.schema)

	var errs field.ErrorList
	for _, path := range unknown {
		errs = append(errs, field.Forbidden(field.NewPath(path), "unknown field"))
	}
	return decoded, r, errs
}
