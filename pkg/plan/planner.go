package plan

import (
	"cmp"
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	karpapis "sigs.k8s.io/karpenter/pkg/apis"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

type planner struct {
	applier   *ssa.Client
	cs        versioned.Interface
	kube      *kubernetes.Clientset
	dynamic   dynamic.Interface
	karpenter karpenter.Interface
	options   Options
	replica   *replica
	// base are the objects as the files had them, and skipped those of the files that are not planned.
	base, skipped []*unstructured.Unstructured
	baseByName    map[string][]*unstructured.Unstructured
	// planned are the objects as they would be once applied, and nil for those that would be deleted.
	// A pool's ConfigMap or class may be among them.
	planned map[objectKey]*unstructured.Unstructured
	served  map[schema.GroupVersionKind]*metav1.APIResource

	// These are read once, and only if an object needs them.
	mapper   func() (meta.RESTMapper, error)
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
	poolKind        = kinds.Named(kinds.OpenshiftNodePool).GroupKind()
	nodePoolKind    = schema.GroupKind{Group: karpapis.Group, Kind: "NodePool"}
	classKind       = schema.GroupKind{Group: marks.EC2Group, Kind: marks.EC2Kind}
	hostedClassKind = schema.GroupKind{Group: karpenterv1beta1.GroupName, Kind: karpenterv1beta1.KindOpenshiftEC2NodeClass}
	configMapKind   = schema.GroupKind{Kind: "ConfigMap"}
	instanceKind    = kinds.Named(kinds.BareMetalInstance).GroupKind()
	hostPoolKind    = kinds.Named(kinds.BareMetalPool).GroupKind()
	orderKind       = kinds.Named(kinds.Order).GroupKind()
	streamsKind     = kinds.Named(kinds.OSImageStream).GroupKind()
	configPoolKind  = schema.GroupKind{Group: machineconfigurationv1.GroupName, Kind: "MachineConfigPool"}
	namespaceKind   = schema.GroupKind{Kind: "Namespace"}
	definitionKind  = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}
)

// plan returns an entry for each object, in their order, and then one for each that is deleted.
// What goes wrong with one object is in its entry, and the rest go on.
func (p *planner) plan(ctx context.Context, objects []*unstructured.Unstructured) (_ []Entry, err error) {
	defer func() { p.replica.server.Close() }()

	// An object's effects may depend on a later one, so all are tried before any is judged.
	entries, applied := make([]Entry, len(objects)), make([]*unstructured.Unstructured, len(objects))
	for i, object := range objects {
		entries[i] = newEntry(object)
		applied[i], err = p.try(ctx, &entries[i], object)
		entries[i].fail(err)
		planned := cmp.Or(applied[i], object)
		p.planned[keyOf(planned)] = planned
	}
	deleted, err := p.findDeleted(ctx, objects)
	if err != nil {
		return nil, err
	}

	for i := range entries {
		if applied[i] != nil {
			entries[i].fail(p.judge(ctx, &entries[i], applied[i]))
		}
	}
	for _, stored := range deleted {
		entry := newEntry(stored)
		entry.Action = Deleted
		entry.fail(p.judgeDeletion(ctx, &entry, stored))
		entries = append(entries, entry)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return entries, nil
}

func newPlanner(ctx context.Context, config *rest.Config, options Options, base, skipped []*unstructured.Unstructured) (*planner, error) {
	options.Apply.DryRun = []string{metav1.DryRunAll}
	p := &planner{
		options: options,
		base:    base,
		skipped: skipped,
		planned: map[objectKey]*unstructured.Unstructured{},
		served:  map[schema.GroupVersionKind]*metav1.APIResource{},
	}
	p.baseByName = map[string][]*unstructured.Unstructured{}
	for _, former := range base {
		p.baseByName[former.GetName()] = append(p.baseByName[former.GetName()], former)
	}
	var errs [5]error
	p.applier, errs[0] = ssa.NewForConfig(config)
	p.cs, errs[1] = ironpool.NewForConfig(config)
	p.kube, errs[2] = kubernetes.NewForConfig(config)
	p.dynamic, errs[3] = dynamic.NewForConfig(config)
	p.karpenter, errs[4] = karpenter.NewForConfig(config)
	p.replica = &replica{cluster: p.dynamic, schemas: map[schema.GroupResource]error{}}
	p.settings = once(ctx, p.findSettings)
	p.users = once(ctx, p.listUsers)
	p.mapper = once(ctx, p.discover)
	p.pools = once(ctx, p.listPools)
	p.claims = once(ctx, p.listClaims)
	p.nodes = once(ctx, p.listNodes)
	return p, errors.Join(errs[:]...)
}

func once[T any](ctx context.Context, read func(context.Context) (T, error)) func() (T, error) {
	return sync.OnceValues(func() (T, error) { return read(ctx) })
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
	case orderKind:
		return p.order(ctx, entry, applied)
	case streamsKind:
		return p.streams(ctx, entry, applied)
	case configPoolKind:
		entry.NotJudged = entry.Action == ssa.Created || len(entry.Changes) > 0
		return p.replaceRedecided(ctx, entry)
	default:
		entry.NotJudged = mayReachMachines(applied) && (entry.Action == ssa.Created || len(entry.Changes) > 0)
		return nil
	}
}

// orNil takes a missing object for none.
func orNil[T any](object *T, err error) (*T, error) {
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}
