package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// target is an object of the files, and where it is stored.
type target struct {
	resource schema.GroupVersionResource
	// file has the namespace that it would go to.
	file *unstructured.Unstructured
}

func (t target) on(cluster dynamic.Interface) dynamic.ResourceInterface {
	return cluster.Resource(t.resource).Namespace(t.file.GetNamespace())
}

var errNotServed = errors.New("install its CRD")

// locate fails where an apply would wait for the CRD.
func (p *planner) locate(ctx context.Context, object *unstructured.Unstructured) (target, error) {
	kind := object.GroupVersionKind()
	if p.served[kind] == nil {
		resource, err := await.ResourceOf(ctx, p.kube.DiscoveryClient, kind)
		if err != nil || resource == nil {
			return target{}, cmp.Or(err, fmt.Errorf("the cluster does not serve %s %s: %w", kind.GroupVersion(), kind.Kind, errNotServed))
		}
		p.served[kind] = resource
	}
	file, err := convert.Unstructured(object)
	if err != nil {
		return target{}, err
	}
	file.SetNamespace("")
	if p.served[kind].Namespaced {
		file.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
	}
	return target{resource: kind.GroupVersion().WithResource(p.served[kind].Name), file: file}, nil
}

// try returns an object as it would be stored, and notes in its entry what changes. It may return an
// object beside an error, since what refuses ironpool's apply need not refuse that of the object's own tool.
func (p *planner) try(ctx context.Context, entry *Entry, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	t, err := p.locate(ctx, object)
	if err != nil {
		return nil, err
	}
	entry.Namespace = t.file.GetNamespace()
	if p.options.Applier == GitOps {
		return p.tryInReplica(ctx, entry, t)
	}

	own, ownErr := p.applier.ApplyObject(ctx, object, p.options.Apply)
	entry.Action, entry.Changes = own.Action, own.Changes
	if p.options.Applier == Ironpool || own.Action == ssa.Created {
		return own.Object, ownErr
	}

	stored, err := orNil(t.on(p.dynamic).Get(ctx, object.GetName(), metav1.GetOptions{}))
	if stored == nil {
		return own.Object, cmp.Or(ownErr, err)
	}
	tools, err := toolsOf(stored, t.file)
	if err != nil {
		return own.Object, errors.Join(ownErr, err)
	}
	tools = slices.DeleteFunc(tools, func(found tool) bool { return found.way == serverSide && found.manager == p.options.Apply.FieldManager })
	if _, conflicts := errors.AsType[*ssa.ConflictError](ownErr); conflicts && len(tools) == 0 {
		tools = []tool{{manager: p.options.Apply.FieldManager}} // This shows what force would do.
	}
	theirs, err := p.tryTools(ctx, t.on(p.dynamic), tools, stored, t.file)
	if err != nil {
		entry.note("%s, so the plan is only of ironpool's own apply", err)
	}
	if theirs.object == nil || (ownErr == nil && !differInSubstance(theirs.changes, own.Changes)) {
		return own.Object, ownErr
	}
	entry.note("the field manager %q applies this object, so the changes are those of its apply", theirs.manager)
	entry.Changes = theirs.changes
	if own.Action == ssa.Unchanged {
		entry.Action = ssa.Configured
	}
	return theirs.object, ownErr
}

// differInSubstance passes over the labels and annotations by which a tool tracks an object, which are in no file.
func differInSubstance(a, b []ssa.Change) bool {
	isTracking := func(change ssa.Change) bool {
		return strings.HasPrefix(change.Field, "metadata.") && !strings.Contains(change.Field, karpenterv1beta1.GroupName)
	}
	a, b = slices.DeleteFunc(slices.Clone(a), isTracking), slices.DeleteFunc(slices.Clone(b), isTracking)
	return !equality.Semantic.DeepEqual(a, b)
}

// tryInReplica makes no request of the cluster but reads.
func (p *planner) tryInReplica(ctx context.Context, entry *Entry, t target) (*unstructured.Unstructured, error) {
	stored, err := orNil(t.on(p.dynamic).Get(ctx, t.file.GetName(), metav1.GetOptions{}))
	var copied dynamic.ResourceInterface
	if err == nil {
		copied, err = p.replica.with(ctx, t, stored)
	}
	_, isOurs := kinds.Of(t.file.GroupVersionKind())
	if !isOurs && (apierrors.IsForbidden(err) || errors.Is(err, errNoSchema)) {
		entry.Action, entry.NotJudged = ssa.Configured, true
		entry.note("its changes are not known: %s", err)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	tools, err := toolsOf(stored, t.file)
	if err != nil {
		return nil, err
	}
	if len(tools) == 0 {
		tools = []tool{{manager: p.options.Apply.FieldManager}}
	}
	tried, err := p.tryTools(ctx, copied, tools, stored, t.file)
	switch {
	case err != nil:
		return nil, err
	case stored == nil:
		entry.Action = ssa.Created
	case len(tried.changes) == 0:
		entry.Action = ssa.Unchanged
	default:
		entry.Action, entry.Changes = ssa.Configured, tried.changes
	}
	return tried.object, nil
}

// attempt is what one tool's apply would do.
type attempt struct {
	manager string
	object  *unstructured.Unstructured
	changes []ssa.Change
}

// tryTools returns the attempt that changes most, since any of the tools may be the next to run. stored may be nil.
func (p *planner) tryTools(
	ctx context.Context, client dynamic.ResourceInterface, tools []tool, stored, file *unstructured.Unstructured,
) (worst attempt, refusal error) {
	for _, t := range tools {
		tried := attempt{manager: t.manager}
		var err error
		if tried.object, err = t.apply(ctx, client, stored, file, p.formerOf(file)); err != nil {
			refusal = cmp.Or(refusal, fmt.Errorf("an apply by %q is refused: %w", t.manager, err))
			continue
		}
		if tried.changes, err = changesOf(stored, tried.object); err != nil {
			return attempt{}, err
		}
		if worst.object == nil || (len(tried.changes) > len(worst.changes) && differInSubstance(tried.changes, worst.changes)) {
			worst = tried
		}
	}
	if worst.object == nil {
		return attempt{}, refusal
	}
	return worst, nil
}

func changesOf(stored, applied *unstructured.Unstructured) ([]ssa.Change, error) {
	if stored == nil {
		return nil, nil
	}
	return ssa.Diff(stored, applied)
}
