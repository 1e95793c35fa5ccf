package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

// isSameObject compares two objects of the files. Only the server knows whether a kind has namespaces, so
// one that has none goes with any.
func isSameObject(a, b *unstructured.Unstructured) bool {
	x, y := keyOf(a), keyOf(b)
	return x.kind == y.kind && x.name == y.name && (x.namespace == y.namespace || x.namespace == "" || y.namespace == "")
}

// formerOf returns an object as Options.Base has it, or nil.
func (p *planner) formerOf(file *unstructured.Unstructured) *unstructured.Unstructured {
	for _, former := range p.baseByName[file.GetName()] {
		if isSameObject(former, file) {
			return former
		}
	}
	return nil
}

// findDeleted returns the stored objects that have left the files.
func (p *planner) findDeleted(ctx context.Context, objects []*unstructured.Unstructured) (deleted []*unstructured.Unstructured, err error) {
	remaining := sets.New[objectKey]()
	for _, object := range slices.Concat(objects, p.skipped) {
		remaining.Insert(keyOf(object))
	}
	for _, former := range p.base {
		if remaining.Has(keyOf(former)) || former.GetName() == "" {
			continue
		}
		t, err := p.locate(ctx, former)
		if errors.Is(err, errNotServed) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if _, isKnown := p.planned[keyOf(t.file)]; isKnown || remaining.Has(keyOf(t.file)) {
			continue
		}
		stored, err := orNil(t.on(p.dynamic).Get(ctx, former.GetName(), metav1.GetOptions{}))
		if apierrors.IsForbidden(err) {
			stored, err = t.file, nil // Its effects are read from other objects, or its entry says why they cannot be.
		}
		if err != nil {
			return nil, fmt.Errorf("read %s %q, which has left the files: %w", former.GetKind(), former.GetName(), err)
		}
		if stored == nil {
			continue
		}
		deleted = append(deleted, stored)
		if p.planned[keyOf(stored)] = nil; keeperOf(stored) != "" {
			p.planned[keyOf(stored)] = stored
		}
	}
	return deleted, nil
}

// keeperOf returns the annotation that keeps the object's own tool from deleting it, or "". Another tool's does not.
func keeperOf(stored *unstructured.Unstructured) string {
	for _, keeper := range gitops.Keepers() {
		_, has := keeper.RemoveFrom(stored.GetAnnotations()[keeper.Annotation])
		isTools := func(entry metav1.ManagedFieldsEntry) bool { return strings.Contains(entry.Manager, keeper.Tool) }
		if has && slices.ContainsFunc(stored.GetManagedFields(), isTools) {
			return keeper.Annotation
		}
	}
	return ""
}

// judgeDeletion adds the effects of deleting a stored object.
func (p *planner) judgeDeletion(ctx context.Context, entry *Entry, stored *unstructured.Unstructured) error {
	if keeper := keeperOf(stored); keeper != "" {
		entry.note("it has left the files, but its annotation %s keeps it on the cluster", keeper)
		return nil
	}
	switch keyOf(stored).kind {
	case namespaceKind:
		return p.deleteAll(ctx, entry, stored.GetName(), instanceKind, orderKind)
	case definitionKind:
		crd, err := convert.To[apiextensionsv1.CustomResourceDefinition](stored)
		if err != nil {
			return err
		}
		entry.NotJudged = mayReachMachines(stored)
		return p.deleteAll(ctx, entry, metav1.NamespaceAll, schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind})
	case configMapKind:
		return p.deleteConfigMap(entry)
	default:
		return p.deleteOne(ctx, entry, stored)
	}
}

// deleteAll is for an object that takes all of some kinds along.
func (p *planner) deleteAll(ctx context.Context, entry *Entry, namespace string, taken ...schema.GroupKind) error {
	for _, kind := range kinds.All() {
		if !slices.Contains(taken, kind.GroupKind()) {
			continue
		}
		list, err := orNil(p.dynamic.Resource(kind.Resource()).Namespace(namespace).List(ctx, metav1.ListOptions{}))
		if err != nil {
			return err
		}
		for _, stored := range ptr.Deref(list, unstructured.UnstructuredList{}).Items {
			if err := p.deleteOne(ctx, entry, &stored); err != nil {
				return err
			}
		}
	}
	return nil
}

var deletionCause = []string{"deleted"}

func (p *planner) deleteOne(ctx context.Context, entry *Entry, stored *unstructured.Unstructured) error {
	switch keyOf(stored).kind {
	case poolKind, nodePoolKind:
		return p.deletePool(ctx, entry, stored)
	case instanceKind:
		return p.deleteInstance(ctx, entry, stored)
	case hostPoolKind:
		return p.shrink(ctx, entry, stored, nil, deletionCause)
	case orderKind:
		return p.deleteOrder(ctx, entry, stored)
	default:
		entry.NotJudged = entry.NotJudged || mayReachMachines(stored)
		return nil
	}
}

func (p *planner) deletePool(ctx context.Context, entry *Entry, stored *unstructured.Unstructured) error {
	live, liveErr := orNil(p.karpenter.NodePools().Get(ctx, stored.GetName(), metav1.GetOptions{}))
	all, claimsErr := p.claims()
	if err := cmp.Or(liveErr, claimsErr); err != nil {
		return err
	}
	claims := drift.Staying(all[stored.GetName()])
	if keyOf(stored).kind == poolKind {
		if live != nil && stored.GetUID() != "" && !metav1.IsControlledBy(live, stored) {
			return nil // Those nodes are not this pool's.
		}
		if decision.Releases(stored) {
			entry.note("it releases its NodePool, and its %d nodes stay", len(claims))
			return nil
		}
	}
	if len(claims) == 0 {
		return nil
	}
	detail := Detail{Effect: RemovesNodes, Count: len(claims), Fields: deletionCause}
	detail.Summary = fmt.Sprintf("removes all %d nodes of %s, whatever the budgets", len(claims), stored.GetName())
	for _, claim := range claims {
		detail.NodeClaims = append(detail.NodeClaims, claim.Name)
	}
	entry.add(detail)
	return nil
}

// deleteConfigMap names the pools that would then wait for it.
func (p *planner) deleteConfigMap(entry *Entry) error {
	users, usersErr := p.users()
	found, settingsErr := p.settings()
	if err := cmp.Or(usersErr, settingsErr); err != nil || entry.Namespace != found.namespace {
		return err
	}
	for _, u := range users {
		isNamed := u.pool != nil && slices.Contains(u.pool.Spec.Config, karpenterv1beta1.ConfigMapReference{Name: entry.Name})
		if isNamed || (entry.Name == decision.BootImagesName && u.isDerived()) {
			entry.note("the pool %s needs it, and will not be valid until it is back", u.pool.Name)
		}
	}
	return nil
}
