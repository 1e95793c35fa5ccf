package builtin

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage"
	storageerrors "k8s.io/apiserver/pkg/storage/errors"
	"k8s.io/apiserver/pkg/util/dryrun"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// namespaces keeps a deleted namespace, as Terminating, until the finalizers in its spec are gone.
type namespaces struct{ *registry.Store }

func isFinalized(_ context.Context, _ string, object, _ runtime.Object) bool {
	return len(object.(*corev1.Namespace).Spec.Finalizers) == 0
}

func (n namespaces) Delete(
	ctx context.Context,
	name string,
	admit rest.ValidateObjectFunc,
	options *metav1.DeleteOptions,
) (runtime.Object, bool, error) {
	stored, err := n.Get(ctx, name, &metav1.GetOptions{})
	if err != nil {
		return nil, false, err
	}
	switch namespace := stored.(*corev1.Namespace); {
	case namespace.DeletionTimestamp != nil && len(namespace.Spec.Finalizers) == 0:
		return n.Store.Delete(ctx, name, admit, options)
	case namespace.DeletionTimestamp != nil:
		return namespace, false, nil
	}

	key, err := n.KeyFunc(ctx, name)
	if err != nil {
		return nil, false, err
	}
	var preconditions storage.Preconditions
	if asked := options.Preconditions; asked != nil {
		preconditions = storage.Preconditions{UID: asked.UID, ResourceVersion: asked.ResourceVersion}
	}
	terminate := storage.SimpleUpdate(func(stored runtime.Object) (runtime.Object, error) {
		if err := admit(ctx, stored); err != nil {
			return nil, err
		}
		namespace := stored.(*corev1.Namespace)
		orNew(&namespace.DeletionTimestamp, metav1.Now())
		namespace.Status.Phase = corev1.NamespaceTerminating
		return namespace, nil
	})
	terminating := &corev1.Namespace{}
	dryRun := dryrun.IsDryRun(options.DryRun)
	if err := n.Storage.GuaranteedUpdate(ctx, key, terminating, false, &preconditions, terminate, dryRun, nil); err != nil {
		return nil, false, storageerrors.InterpretUpdateError(err, n.DefaultQualifiedResource, name)
	}
	return terminating, false, nil
}

// Initial returns the objects that a cluster starts with. Each call makes new UIDs.
func Initial() (records []*memstore.Record) {
	add := func(resource schema.GroupVersionResource, object runtime.Object) {
		r := Lookup(resource)
		metadata := object.(metav1.Object)
		rest.FillObjectMetaSystemFields(metadata)
		Scheme().Default(object)
		stored, codec := r.storedAs()
		data, err := runtime.Encode(codec, object)
		utilruntime.Must(err) // these are constants
		records = append(records, memstore.NewRecord(stored, metadata, data))
	}
	for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease} {
		add(corev1.SchemeGroupVersion.WithResource("namespaces"), &corev1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
		})
	}
	add(corev1.SchemeGroupVersion.WithResource("services"), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Name: "kubernetes", Namespace: metav1.NamespaceDefault, Labels: map[string]string{"component": "apiserver", "provider": "kubernetes"},
		},
		Spec: corev1.ServiceSpec{
			ClusterIP:  "10.0.0.1",
			ClusterIPs: []string{"10.0.0.1"},
			Ports:      []corev1.ServicePort{{Name: "https", Port: 443}},
		},
	})
	for name, value := range map[string]int32{"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000} {
		add(
			schedulingv1.SchemeGroupVersion.WithResource("priorityclasses"),
			&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: value},
		)
	}
	return records
}
