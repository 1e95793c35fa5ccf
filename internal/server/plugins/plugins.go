// Package plugins stands in for the admission plugins that a server has on by default, and for the one
// that OpenShift adds. Most of those are in k8s.io/kubernetes, which cannot be imported.
//
// They read the store and no cache, so a new object holds from the next request on.
package plugins

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/ironpool-dev/ironpool/internal/server/access"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// write is one request, with the cluster that it is for.
type write struct {
	admission.Attributes
	store  *memstore.Store
	access *access.Control
	kinds  Kinds
}

// Kinds finds the resource of a kind that a cluster serves.
type Kinds interface {
	Mapping(kind schema.GroupVersionKind) (*meta.RESTMapping, error)
}

func writeOf(ctx context.Context, attributes admission.Attributes) write {
	return write{Attributes: attributes, store: memstore.From(ctx), access: access.From(ctx)}
}

func (w write) isCreate() bool {
	return w.GetOperation() == admission.Create && w.GetSubresource() == ""
}

func (w write) forbid(format string, args ...any) error {
	return admission.NewForbidden(w.Attributes, fmt.Errorf(format, args...))
}

// may asks whether the writer has a right, which then counts as used or denied.
func (w write) may(right access.Right) bool { return w.access.Needs(w.GetUserInfo(), right) }

// Mutate fills in what the plugins add to an object. It refuses nothing, so that a seed can have it too.
func Mutate(ctx context.Context, attributes admission.Attributes) {
	w := writeOf(ctx, attributes)
	if pod, isPod := w.GetObject().(*corev1.Pod); isPod && w.GetSubresource() == "" {
		tolerateOutages(pod)
	}
	if !w.isCreate() {
		return
	}
	switch object := w.GetObject().(type) {
	case *corev1.Pod:
		w.setLimits(object)
		w.setPriority(object)
		w.setRuntime(object)
	case *corev1.Node:
		notReady := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
		if !slices.ContainsFunc(object.Spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&notReady) }) {
			object.Spec.Taints = append(object.Spec.Taints, notReady)
		}
	case *corev1.PersistentVolume:
		protect(object, VolumeProtection)
	case *corev1.PersistentVolumeClaim:
		protect(object, ClaimProtection)
		classes := memstore.ReadAll[storagev1.StorageClass](w.store, storageClasses, "")
		object.Spec.StorageClassName = cmp.Or(object.Spec.StorageClassName, defaultOf(classes, "storageclass.kubernetes.io/is-default-class"))
	case *networkingv1.Ingress:
		if object.Annotations["kubernetes.io/ingress.class"] == "" {
			classes := memstore.ReadAll[networkingv1.IngressClass](w.store, networkingv1.Resource("ingressclasses"), "")
			object.Spec.IngressClassName = cmp.Or(object.Spec.IngressClassName, defaultOf(classes, networkingv1.AnnotationIsDefaultIngressClass))
		}
	}
}

// Validate applies the rules that look at a second object, or at the writer's rights.
func Validate(ctx context.Context, attributes admission.Attributes, kinds Kinds) error {
	w := writeOf(ctx, attributes)
	w.kinds = kinds
	for _, check := range []func() error{
		w.checkLimits, func() error { return w.checkSecurity(ctx) }, w.checkPriority, w.checkOwners, w.checkGrowth, w.checkRuntime, w.checkSigning,
	} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// defaultOf returns the name of the newest class that is annotated as the default, or nil.
func defaultOf[Class metav1.Object](classes []Class, annotation string) (name *string) {
	var newest time.Time
	for _, class := range classes {
		if created := class.GetCreationTimestamp().Time; class.GetAnnotations()[annotation] == "true" && (name == nil || created.After(newest)) {
			name, newest = new(class.GetName()), created
		}
	}
	return name
}
