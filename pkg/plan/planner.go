package plan

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	karpapis "sigs.k8s.io/karpenter/pkg/apis"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/marks"
	"github.com/ironpool-dev/ironpool/internal/served"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

type planner struct {
	applier   *ssa.Client
	cs        versioned.Interface
	kube      *kubernetes.Clientset
	dynamic   dynamic.Interface
	karpenter karpenter.Interface
	options   metav1.ApplyOptions
	// planned are the objects as they would be once applied. A pool's ConfigMap or class may be among them.
	planned map[objectKey]*unstructured.Unstructured
	served  sets.Set[schema.GroupVersionKind]

	// These are read once, and only if an object needs them.
	settings func() (settings, error)
	users    func() ([]user, error)
	claims   func() (map[string][]*karpv1.NodeClaim, error)
	nodes    func() (map[string][]*corev1.Node, error)
	pools    func() ([]karpenterv1beta1.OpenshiftNodePool, error)
}

type objectKey struct {
	kind            schema.GroupKind
	namespace, name string
}

func keyOf(object *unstructured.Unstructured) objectKey {
	return objectKey{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

// The kinds whose effects a plan knows.
var (
	poolKind        = schema.GroupKind{Group: karpenterv1beta1.GroupName, Kind: "OpenshiftNodePool"}
	nodePoolKind    = schema.GroupKind{Group: karpapis.Group, Kind: "NodePool"}
	classKind       = schema.GroupKind{Group: marks.EC2Group, Kind: marks.EC2Kind}
	hostedClassKind = schema.GroupKind{Group: karpenterv1beta1.GroupName, Kind: karpenterv1beta1.KindOpenshiftEC2NodeClass}
	configMapKind   = schema.GroupKind{Kind: "ConfigMap"}
	instanceKind    = schema.GroupKind{Group: osacv1alpha1.GroupName, Kind: "BareMetalInstance"}
	hostPoolKind    = schema.GroupKind{Group: osacv1alpha1.GroupName, Kind: "BareMetalPool"}
)

// Make returns an entry for each object, as if it were applied with options. What goes wrong with one
// object is in its entry, and the rest go on.
func Make(ctx context.Context, config *rest.Config, objects []*unstructured.Unstructured, options metav1.ApplyOptions) ([]Entry, error) {
	p, err := newPlanner(ctx, config, options)
	if err != nil {
		return nil, err
	}

	// An object's effects may depend on a later one, so all are tried before any is judged.
	entries, applied := make([]Entry, len(objects)), make([]*unstructured.Unstructured, len(objects))
	for i, object := range objects {
		entries[i] = Entry{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), Effects: []Effect{}}
		applied[i], err = p.try(ctx, &entries[i], object)
		entries[i].fail(err)
		planned := cmp.Or(applied[i], object)
		p.planned[keyOf(planned)] = planned
	}
	for i := range entries {
		if applied[i] != nil {
			entries[i].fail(p.judge(ctx, &entries[i], applied[i]))
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return entries, nil
}

func newPlanner(ctx context.Context, config *rest.Config, options metav1.ApplyOptions) (*planner, error) {
	options.DryRun = []string{metav1.DryRunAll}
	p := &planner{options: options, planned: map[objectKey]*unstructured.Unstructured{}, served: sets.New[schema.GroupVersionKind]()}
	var errs [5]error
	p.applier, errs[0] = ssa.NewForConfig(config)
	p.cs, errs[1] = ironpool.NewForConfig(config)
	p.kube, errs[2] = kubernetes.NewForConfig(config)
	p.dynamic, errs[3] = dynamic.NewForConfig(config)
	p.karpenter, errs[4] = karpenter.NewForConfig(config)
	p.settings = once(ctx, p.findSettings)
	p.users = once(ctx, p.listUsers)
	p.pools = once(ctx, p.listPools)
	p.claims = once(ctx, p.listClaims)
	p.nodes = once(ctx, p.listNodes)
	return p, cmp.Or(errs[:]...)
}

func once[T any](ctx context.Context, read func(context.Context) (T, error)) func() (T, error) {
	return sync.OnceValues(func() (T, error) { return read(ctx) })
}

// try returns an object as it would be stored, and notes in its entry what changes.
func (p *planner) try(ctx context.Context, entry *Entry, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := p.checkServed(ctx, object.GroupVersionKind()); err != nil {
		return nil, err
	}
	result, err := p.applier.ApplyObject(ctx, object, p.options)
	if err != nil {
		return nil, err
	}
	entry.Action, entry.Changes = result.Action, result.Changes
	entry.Namespace = result.Object.GetNamespace() // Only the server knows whether another kind has one.
	return result.Object, nil
}

// judge adds an object's effects to its entry.
func (p *planner) judge(ctx context.Context, entry *Entry, applied *unstructured.Unstructured) error {
	switch keyOf(applied).kind {
	case poolKind:
		return p.pool(ctx, entry, applied)
	case nodePoolKind:
		return p.nodePool(ctx, entry, applied)
	case instanceKind:
		return p.instance(ctx, entry, applied)
	case hostPoolKind:
		return p.hostPool(ctx, entry, applied)
	case classKind, hostedClassKind:
		return p.class(ctx, entry)
	case configMapKind:
		return p.configMap(ctx, entry)
	default:
		return nil
	}
}

// checkServed fails where an apply would wait for the CRD.
func (p *planner) checkServed(ctx context.Context, kind schema.GroupVersionKind) error {
	if p.served.Has(kind) {
		return nil
	}
	resource, err := served.Kind(ctx, p.kube.DiscoveryClient, kind)
	if err != nil || resource == nil {
		return cmp.Or(err, fmt.Errorf("the cluster does not serve %s %s: install its CRD", kind.GroupVersion(), kind.Kind))
	}
	p.served.Insert(kind)
	return nil
}

// orNil takes a missing object for none.
func orNil[T any](object *T, err error) (*T, error) {
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}
