package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// judgeDeletion adds the effects of deleting a stored object, and follows it into all that stands on it.
func (p *planner) judgeDeletion(ctx context.Context, entry *Entry, stored *unstructured.Unstructured, cause string) error {
	causes := []string{cause}
	switch key := keyOf(stored); {
	case key.kind == namespaceKind:
		return p.deleteNamespace(ctx, entry, key.name, cause)
	case key.kind == definitionKind && input.MayReachMachines(stored):
		plural, group, _ := strings.Cut(key.name, ".")
		resources, err := p.resourcesOf(func(kind schema.GroupKind) bool { return kind.Group == group })
		resources = slices.DeleteFunc(resources, func(resource schema.GroupVersionResource) bool { return resource.Resource != plural })
		if err := errors.Join(err, p.deleteAll(ctx, entry, resources, metav1.NamespaceAll, cause)); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
		entry.NotJudged = !entry.Disrupts() // A controller may stop without its CRD, even if that has no objects.
		return nil
	case key.kind == poolKind || key.kind == nodePoolKind:
		return p.deletePool(entry, stored, causes)
	case key.kind == claimKind:
		entry.add(Detail{Effect: RemovesNodes, Count: 1, NodeClaims: []string{key.name}, Fields: causes, Summary: "removes the node of " + key.name})
		return nil
	case key.kind == instanceKind:
		instance, err := convert.To[osacv1alpha1.BareMetalInstance](stored)
		if err == nil {
			giveBack(entry, 1, []osacv1alpha1.BareMetalInstance{*instance}, causes)
		}
		return err
	case key.kind == hostPoolKind:
		return p.shrink(ctx, entry, stored, nil, causes)
	case key.kind == orderKind:
		return deleteOrder(entry, stored, causes)
	case key.kind == configMapKind || key.kind == secretKind || input.IsClass(key.kind):
		dependents, err := p.dependentsOf(ctx, key)
		removeDependency(entry, dependents, causes)
		return err
	default:
		entry.NotJudged = entry.NotJudged || input.MayReachMachines(stored)
		return nil
	}
}

// removeDependency takes the dependents as pool/NAME or order/NAME.
func removeDependency(entry *Entry, dependents, causes []string) {
	if len(dependents) > 0 {
		summary := fmt.Sprintf("%s cannot do without it, and will get no new machine until it is back", strings.Join(dependents, ", "))
		entry.add(Detail{Effect: RemovesDependency, Count: len(dependents), Fields: causes, Summary: summary})
	}
}

// deleteNamespace also finds the controllers that run there, by their Leases.
func (p *planner) deleteNamespace(ctx context.Context, entry *Entry, namespace, cause string) error {
	resources, resourcesErr := p.resourcesOf(hasHosts)
	leases, leasesErr := p.kube.CoordinationV1().Leases(namespace).List(ctx, metav1.ListOptions{})
	if err := errors.Join(resourcesErr, leasesErr); err != nil {
		return err
	}
	for _, lease := range leases.Items {
		if slices.Contains([]string{marks.Controller, orders.Controller, "karpenter-leader-election"}, lease.Name) {
			summary := fmt.Sprintf("deletes the controller that holds the Lease %s, and all that it keeps there", lease.Name)
			entry.add(Detail{Effect: RemovesDependency, Count: 1, Fields: []string{cause}, Summary: summary})
		}
	}
	entry.NotJudged = namespace == decision.UserDataNamespace || namespace == decision.BootImagesNamespace
	return errors.Join(p.deleteAll(ctx, entry, resources, namespace, cause), p.doubtOtherMachines(ctx, entry, namespace))
}

func hasHosts(kind schema.GroupKind) bool {
	return kind == instanceKind || kind == hostPoolKind || kind == orderKind
}

// doubtOtherMachines does not judge the deletion of a namespace that has, or may have, another project's hosts or machines.
func (p *planner) doubtOtherMachines(ctx context.Context, entry *Entry, namespace string) error {
	resources, err := p.resourcesWhere(func(kind schema.GroupKind, resource metav1.APIResource) bool {
		return input.KindMayReachMachines(kind) && !hasHosts(kind) && resource.Namespaced && slices.Contains(resource.Verbs, "list")
	})
	if err != nil {
		return err
	}
	var held, unseen []string
	for _, resource := range resources {
		objects, err := p.list(ctx, resource, namespace)
		switch {
		case apierrors.IsForbidden(err):
			unseen = append(unseen, resource.GroupResource().String())
		case err != nil:
			return err
		case len(objects) > 0:
			held = append(held, resource.GroupResource().String())
		}
	}
	if len(held) > 0 {
		entry.NotJudged = true
		entry.note("its %s go with it", strings.Join(held, ", "))
	}
	if len(unseen) > 0 {
		entry.NotJudged = true
		entry.note("this role may not list its %s, which would go with it", strings.Join(unseen, ", "))
	}
	return nil
}

// deleteAll is for an object that takes all of some resources along.
func (p *planner) deleteAll(ctx context.Context, entry *Entry, resources []schema.GroupVersionResource, namespace, cause string) error {
	for _, resource := range resources {
		objects, err := p.list(ctx, resource, namespace)
		if err != nil {
			return err
		}
		for _, stored := range objects {
			// The hosts of a host pool are counted as its instances, if those go too.
			if keyOf(stored).kind == hostPoolKind && namespace != metav1.NamespaceAll {
				continue
			}
			if err := p.judgeDeletion(ctx, entry, stored, cause); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *planner) deletePool(entry *Entry, stored *unstructured.Unstructured, causes []string) error {
	nodePools, nodePoolsErr := p.nodePools()
	all, claimsErr := p.claims()
	if err := errors.Join(nodePoolsErr, claimsErr); err != nil {
		return err
	}
	live, claims := nodePools[stored.GetName()], drift.Staying(all[stored.GetName()])
	if keyOf(stored).kind == poolKind {
		if live != nil && !metav1.IsControlledBy(live, stored) {
			return nil // Those nodes are not this pool's.
		}
		if decision.Releases(stored) {
			entry.note("it releases its NodePool, and its %d nodes stay", len(claims))
			return nil
		}
	}
	if len(claims) > 0 {
		summary := fmt.Sprintf("removes all %d nodes of %s, whatever the budgets", len(claims), stored.GetName())
		entry.add(Detail{Effect: RemovesNodes, Count: len(claims), NodeClaims: namesOf(claims), Fields: causes, Summary: summary})
	}
	return nil
}

func namesOf(claims []*karpv1.NodeClaim) (names []string) {
	for _, claim := range claims {
		names = append(names, claim.Name)
	}
	return names
}
