package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// way is how a tool patches an object, which settles what happens to a field that has left its file.
type way int

const (
	// serverSide removes the field, unless another manager owns it too. Flux and Helm 4 apply so.
	serverSide way = iota
	// clientSide removes it if the last-applied annotation has it. kubectl and Argo CD apply so by default.
	clientSide
	// twoWay sends only the difference between the last manifest and the new one. Helm 3 applies so.
	twoWay
	// byIronpool is serverSide with the rules that keep a host.
	byIronpool
)

// tool is a field manager that applies an object's file.
type tool struct {
	product gitops.Product
	// manager is "" if nothing shows who applies the object.
	manager string
	way     way
	owned   *fieldpath.Set
	// wroteAt is when it last changed the object.
	wroteAt time.Time
}

// toolsOf finds out from a stored object, which may be nil, who applies its file now. An object that has moved from
// one product to another still has the old one's manager, so only the latest counts, with any applier that came after it.
// ours is the name of ironpool's own manager.
func toolsOf(stored, file *unstructured.Unstructured, ours string) ([]tool, error) {
	if stored == nil {
		return []tool{{way: byIronpool}}, nil
	}
	tools, err := appliersOf(stored, file, ours)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(tools, func(t tool) bool { return t.product != "" }) {
		tools = byMarks(stored, tools)
	}
	var latest time.Time
	for _, t := range tools {
		if t.product != "" && t.wroteAt.After(latest) {
			latest = t.wroteAt
		}
	}
	tools = slices.DeleteFunc(tools, func(t tool) bool { return t.wroteAt.Before(latest) })
	if len(tools) == 0 {
		return []tool{{way: byIronpool}}, nil
	}
	for i, t := range tools {
		tools[i] = t.asAskedBy(file, stored)
	}
	// A try of Flux's changes who owns the fields in the replica, so it comes last.
	slices.SortStableFunc(tools, func(a, b tool) int { return cmp.Compare(a.order(), b.order()) })
	return tools, nil
}

func (t tool) order() int { return slices.Index([]gitops.Product{gitops.Flux}, t.product) }

// appliersOf reads the managedFields. A manager that has only added a field, such as an autoscaler, is no applier:
// it owns little of what the file says, or it only patches.
func appliersOf(stored, file *unstructured.Unstructured, ours string) (tools []tool, err error) {
	shares, largest := map[string]int{}, 0
	for _, entry := range stored.GetManagedFields() {
		if entry.Subresource != "" || entry.FieldsV1 == nil || entry.Manager == marks.Controller {
			continue
		}
		t := tool{product: gitops.ProductOf(entry.Manager), manager: entry.Manager, owned: fieldpath.NewSet(), wroteAt: ptr.Deref(entry.Time, metav1.Time{}).Time}
		if err := t.owned.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
			return nil, fmt.Errorf("read the fields of %q: %w", entry.Manager, err)
		}
		share := shareOf(t.owned, file)
		shares[t.manager], largest = max(shares[t.manager], share), max(largest, share)
		switch isApply := entry.Operation == metav1.ManagedFieldsOperationApply; {
		case isApply && t.manager == ours:
			t.way = byIronpool
		case isApply:
			t.way = serverSide
		case t.product == gitops.Helm:
			t.way = twoWay
		case t.product == gitops.ArgoCD || t.owned.Has(lastAppliedPath()):
			t.way = clientSide
		default:
			continue
		}
		tools = append(tools, t)
	}
	all := slices.Clone(tools)
	return slices.DeleteFunc(tools, func(t tool) bool {
		if t.product != "" {
			// A product that has gone over to server-side apply may keep its entry from before.
			return t.way != serverSide && slices.ContainsFunc(all, func(other tool) bool {
				return other.product == t.product && other.way == serverSide && !other.wroteAt.Before(t.wroteAt)
			})
		}
		// A manager that created the object also owns its defaults, so an applier of the whole file may own less.
		return t.way != clientSide && 2*shares[t.manager] < largest
	}), nil
}

func lastAppliedPath() fieldpath.Path {
	return fieldpath.MakePathOrDie("metadata", "annotations", corev1.LastAppliedConfigAnnotation)
}

// byMarks is for an object whose managers name no product. Its labels and annotations may, as when Helm has adopted it.
func byMarks(stored *unstructured.Unstructured, tools []tool) []tool {
	for _, tracker := range gitops.TrackersOf(stored) {
		tools = append(tools, map[gitops.Product]tool{
			gitops.ArgoCD: {product: gitops.ArgoCD, manager: gitops.ArgoCDManager, way: clientSide},
			gitops.Flux:   {product: gitops.Flux, manager: gitops.FluxManager},
			gitops.Helm:   {product: gitops.Helm, manager: gitops.HelmManager, way: twoWay, owned: fieldpath.NewSet()},
		}[tracker.Product])
	}
	if _, isApplied := stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; isApplied && len(tools) == 0 {
		return []tool{{manager: "kubectl-client-side-apply", way: clientSide}}
	}
	return tools
}

// asAskedBy heeds Argo CD's option for server-side apply, which takes effect in the very sync that brings it.
// Argo CD may go by another manager's name, so any client-side applier that meets the option is taken for it.
func (t tool) asAskedBy(file, stored *unstructured.Unstructured) tool {
	isServerSide, asks := gitops.AsksForServerSide(file, stored)
	if !asks || (t.product != gitops.ArgoCD && t.way != clientSide) {
		return t
	}
	t.product, t.manager, t.way = gitops.ArgoCD, gitops.ArgoCDManager, clientSide
	if isServerSide {
		t.way = serverSide
	}
	return t
}

// keeperOf returns what keeps a stored object from being deleted by each of its tools, or "". Another tool's keeper does not count.
func keeperOf(stored, former *unstructured.Unstructured, ours string) (string, error) {
	tools, err := toolsOf(stored, former, ours)
	var keeper gitops.Keeper
	for _, t := range tools {
		var isKept bool
		if keeper, isKept = gitops.KeeperOf(t.product, stored); !isKept {
			return "", nil
		}
	}
	if err != nil {
		return "", err
	}
	return keeper.String(), nil
}

// shareOf counts the values of a file, outside its metadata, that are among some fields. A list counts once.
func shareOf(owned *fieldpath.Set, file *unstructured.Unstructured) (share int) {
	var count func(*fieldpath.Set, map[string]any)
	count = func(owned *fieldpath.Set, object map[string]any) {
		for name, value := range object {
			element := fieldpath.PathElement{FieldName: &name}
			below, hasChildren := owned.Children.Get(element)
			if inner, isObject := value.(map[string]any); isObject && hasChildren {
				count(below, inner)
			} else if hasChildren || owned.Members.Has(element) {
				share += countValues(value)
			}
		}
	}
	content := maps.Clone(file.Object)
	delete(content, "metadata")
	count(owned, content)
	return share
}

func countValues(value any) (count int) {
	object, isObject := value.(map[string]any)
	if !isObject {
		return 1
	}
	for _, inner := range object {
		count += countValues(inner)
	}
	return count
}
