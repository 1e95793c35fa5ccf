package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
)

// supply is all that has a say in what Argo CD and Flux make of the pools, classes and hosts: the application,
// Kustomization or HelmRelease of each, and then what syncs, generates or feeds those.
type supply struct {
	// fed has one pool, class or host for each feeder, by the feeder's kind and name and then by its namespace.
	fed map[gitops.Feeder]map[string]string
	// broken says why a chain of a product cannot be followed to its end.
	broken map[gitops.Product]error
}

// fedBy returns a pool, a class or a host that is synced through an object, or "".
func (s supply) fedBy(feeder gitops.Feeder) string {
	byNamespace := s.fed[feeder.Anywhere()]
	if feeder.Namespace == "" && len(byNamespace) > 0 {
		return slices.Min(slices.Collect(maps.Values(byNamespace)))
	}
	return cmp.Or(byNamespace[feeder.Namespace], byNamespace[""])
}

// tracer follows the chains of a supply.
type tracer struct {
	*planner
	supply
	listed sets.Set[schema.GroupKind]
	// stored has the objects of the listed kinds by name.
	stored map[string][]*unstructured.Unstructured
}

// namedBy returns those of some objects of a feeder's name that it may be.
func namedBy(feeder gitops.Feeder, namesakes []*unstructured.Unstructured) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(namesakes), func(object *unstructured.Unstructured) bool {
		key := keyOf(object)
		return key.kind != feeder.Kind || (feeder.Namespace != "" && key.namespace != feeder.Namespace)
	})
}

func asFeeder(key objectKey) gitops.Feeder {
	return gitops.Feeder{Kind: key.kind, Namespace: key.namespace, Name: key.name}
}

func (p *planner) traceSupply(ctx context.Context) (supply, error) {
	tracked, err := p.tracked()
	if err != nil {
		return supply{}, err
	}
	found := supply{fed: map[gitops.Feeder]map[string]string{}, broken: map[gitops.Product]error{}}
	t := tracer{planner: p, supply: found, listed: sets.New[schema.GroupKind](), stored: map[string][]*unstructured.Unstructured{}}
	fleet := slices.Concat(slices.Collect(maps.Values(tracked))...)
	slices.SortFunc(fleet, func(a, b *unstructured.Unstructured) int {
		return strings.Compare(input.Describe(a), input.Describe(b))
	})
	for _, object := range fleet {
		if err := t.follow(ctx, object, input.Describe(object)); err != nil {
			return supply{}, err
		}
	}
	return found, nil
}

// follow adds the feeders of an object, and theirs in turn. fed is the pool, class or host at the end of the chain.
func (t tracer) follow(ctx context.Context, object *unstructured.Unstructured, fed string) error {
	feeders, err := gitops.FeedersOf(object)
	if err != nil {
		return fmt.Errorf("%s: %w", input.Describe(object), err)
	}
	for _, feeder := range feeders {
		name := feeder.Anywhere()
		if t.fed[name][feeder.Namespace] != "" {
			continue
		}
		if t.fed[name] == nil {
			t.fed[name] = map[string]string{}
		}
		t.fed[name][feeder.Namespace] = fed
		objects, err := t.read(ctx, feeder)
		if err != nil {
			return err
		}
		for _, next := range objects {
			if err := t.follow(ctx, next, fed); err != nil {
				return err
			}
		}
	}
	return nil
}

// read returns the objects that a feeder may be. A chain ends at a Secret, which a gate may not read.
func (t tracer) read(ctx context.Context, feeder gitops.Feeder) ([]*unstructured.Unstructured, error) {
	if feeder.Kind == configMapKind {
		configMaps := t.dynamic.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(feeder.Namespace)
		stored, err := configMaps.Get(ctx, feeder.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			return nil, nil
		}
		return []*unstructured.Unstructured{stored}, err
	}
	product := gitops.SyncerOf(feeder.Kind)
	if product == "" {
		return nil, nil
	}
	err := t.listOnce(ctx, feeder.Kind)
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	if stored := namedBy(feeder, t.stored[feeder.Name]); len(stored) > 0 {
		return stored, nil
	}
	// The base still shows its sources and values, though not what syncs it.
	t.broken[product] = cmp.Or(t.broken[product], err, fmt.Errorf("%s is synced through the %s %q, which is not in this cluster",
		t.fedBy(feeder), feeder.Kind.Kind, feeder.Name))
	return namedBy(feeder, t.in.formers[feeder.Name]), nil
}

func (t tracer) listOnce(ctx context.Context, kind schema.GroupKind) error {
	if t.listed.Has(kind) {
		return nil
	}
	t.listed.Insert(kind)
	resources, err := t.resourcesOf(func(served schema.GroupKind) bool { return served == kind })
	if err != nil || len(resources) == 0 {
		return err
	}
	objects, err := t.list(ctx, resources[0], metav1.NamespaceAll)
	for _, object := range objects {
		t.stored[object.GetName()] = append(t.stored[object.GetName()], object)
	}
	return err
}
