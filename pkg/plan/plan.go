// Package plan says what applying some objects would do to nodes and hosts. It writes nothing.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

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
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/marks"
	"github.com/ironpool-dev/ironpool/internal/served"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// Effect is a consequence for machines. A harmless change has none.
type Effect string

// The effects.
const (
	ReplacesNodes    Effect = "ReplacesNodes"
	RemovesNodes     Effect = "RemovesNodes"
	AddsNodes        Effect = "AddsNodes"
	ReprovisionsHost Effect = "ReprovisionsHost"
	RestartsHost     Effect = "RestartsHost"
	StopsHost        Effect = "StopsHost"
)

// Entry is the plan for one object.
type Entry struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Action is empty if the server refuses the object.
	Action ssa.Action `json:"action"`
	// Adopts says that a pool takes over a NodePool. Changes are then against that NodePool.
	Adopts  bool         `json:"adopts,omitempty"`
	Changes []ssa.Change `json:"changes,omitempty"`
	Effects []Effect     `json:"effects"`
	// Details has one entry for each effect.
	Details []Detail `json:"details,omitempty"`
	// Errors say why the object would be refused, or not be carried out.
	Errors []string `json:"errors,omitempty"`
}

// Detail is the size and the cause of an effect.
type Detail struct {
	Effect Effect `json:"effect"`
	Count  int    `json:"count"`
	// NodeClaims are those that are replaced. Which ones a scale-down removes is Karpenter's choice.
	NodeClaims []string `json:"nodeClaims,omitempty"`
	Fields     []string `json:"fields"`
	Summary    string   `json:"summary"`
}

// Disrupts says whether anything that is running would be stopped.
func (e Entry) Disrupts() bool {
	return slices.ContainsFunc(e.Effects, func(effect Effect) bool { return effect != AddsNodes })
}

func (e *Entry) add(detail Detail) {
	e.Effects, e.Details = append(e.Effects, detail.Effect), append(e.Details, detail)
}

// changed returns the changed fields that start with one of the prefixes.
func (e *Entry) changed(prefixes ...string) (names []string) {
	for _, change := range e.Changes {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(change.Field, prefix) }) {
			names = append(names, change.Field)
		}
	}
	return names
}

type planner struct {
	applier   *ssa.Client
	cs        versioned.Interface
	kube      *kubernetes.Clientset
	dynamic   dynamic.Interface
	karpenter karpenter.Interface
	options   metav1.ApplyOptions
	// planned are all that would be applied. A pool's ConfigMap or class may be among them.
	planned map[objectKey]*unstructured.Unstructured
	served  sets.Set[schema.GroupVersionKind]

	// These are read once, and only if an object needs them.
	settings func() (settings, error)
	users    func() ([]user, error)
	claims   func() (map[string][]karpv1.NodeClaim, error)
}

// objectKey has a namespace only for a ConfigMap. The other kinds that are looked up have none.
type objectKey struct{ kind, namespace, name string }

func keyOf(object *unstructured.Unstructured) objectKey {
	key := objectKey{kind: object.GetKind(), name: object.GetName()}
	if key.kind == "ConfigMap" {
		key.namespace = cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)
	}
	return key
}

// Make returns an entry for each object, as if it were applied with options. What goes wrong with one
// object is in its entry, and the rest go on.
func Make(ctx context.Context, config *rest.Config, objects []*unstructured.Unstructured, options metav1.ApplyOptions) ([]Entry, error) {
	options.DryRun = []string{metav1.DryRunAll}
	p := &planner{options: options, planned: map[objectKey]*unstructured.Unstructured{}, served: sets.New[schema.GroupVersionKind]()}
	for _, object := range objects {
		p.planned[keyOf(object)] = object
	}
	var errs [5]error
	p.applier, errs[0] = ssa.NewForConfig(config)
	p.cs, errs[1] = ironpool.NewForConfig(config)
	p.kube, errs[2] = kubernetes.NewForConfig(config)
	p.dynamic, errs[3] = dynamic.NewForConfig(config)
	p.karpenter, errs[4] = karpenter.NewForConfig(config)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	p.settings = sync.OnceValues(func() (settings, error) { return p.findSettings(ctx) })
	p.users = sync.OnceValues(func() ([]user, error) { return p.listUsers(ctx) })
	p.claims = sync.OnceValues(func() (map[string][]karpv1.NodeClaim, error) { return p.listClaims(ctx) })

	entries := []Entry{}
	for _, object := range objects {
		entry := Entry{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), Effects: []Effect{}}
		if err := p.fill(ctx, &entry, object); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			entry.Errors = append(entry.Errors, err.Error())
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (p *planner) fill(ctx context.Context, entry *Entry, object *unstructured.Unstructured) error {
	if err := p.checkServed(ctx, object.GroupVersionKind()); err != nil {
		return err
	}
	result, err := p.applier.ApplyObject(ctx, object, p.options)
	if err != nil {
		return err
	}
	entry.Action, entry.Changes = result.Action, result.Changes
	entry.Namespace = result.Object.GetNamespace() // only the server knows whether another kind has one
	switch object.GetKind() {
	case "OpenshiftNodePool":
		return p.pool(ctx, entry, result.Object)
	case "NodePool":
		if object.GroupVersionKind().Group == karpapis.Group { // HyperShift has a kind of that name too
			return p.nodePool(ctx, entry, result.Object)
		}
	case "BareMetalInstance":
		return p.instance(ctx, entry, result.Object)
	case "BareMetalPool":
		return p.hostPool(ctx, entry, result.Object)
	case marks.EC2Kind, karpenterv1beta1.KindOpenshiftEC2NodeClass:
		return p.class(entry)
	case "ConfigMap":
		return p.configMap(entry, result.Object.GetNamespace())
	}
	return nil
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
