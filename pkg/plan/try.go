package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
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

var (
	errNotServed = errors.New("install its CRD")
	// errFilledIn is why an object of Argo CD's or Flux's is compared with its base alone.
	errFilledIn = errors.New("its tool may have filled in values, even from a Secret")
)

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

// try fills in what applying a step's file would store. A refusal goes into its entry. An error means that the cluster cannot be read.
func (p *planner) try(ctx context.Context, s *step) error {
	if gitops.SyncerOf(s.key().kind) != "" && s.former != nil && !p.options.ByIronpool {
		return p.tryUnread(s, errFilledIn)
	}
	t, err := p.locate(ctx, s.file)
	if errors.Is(err, errNotServed) {
		return p.tryUnserved(s, err)
	}
	if err != nil {
		return err
	}
	s.file, s.Namespace = t.file, t.file.GetNamespace()
	if isBystander(s.file) && (s.isAsInBase || p.options.ByIronpool) {
		s.Action = ssa.Unchanged
		return nil
	}
	s.stored, err = orNil(t.on(p.dynamic).Get(ctx, s.Name, metav1.GetOptions{}))
	if apierrors.IsForbidden(err) {
		return p.tryUnread(s, err)
	}
	if err != nil {
		return err
	}
	if p.options.ByIronpool {
		options := metav1.ApplyOptions{FieldManager: p.options.fieldManager(), Force: p.options.Apply.Force, DryRun: dryRun()}
		result, err := p.applier.ApplyObject(ctx, s.file, options)
		s.Action, s.Changes, s.applied = result.Action, result.Changes, result.Object
		s.fail(err)
		// The apply is sure to meet a conflict or a claim again. After any other failure it may go through, with effects unknown.
		_, isConflict := errors.AsType[*ssa.ConflictError](err)
		s.NotJudged = err != nil && s.stored != nil && !isConflict && !errors.Is(err, baremetal.ErrOperatorField)
		return nil
	}
	if err := p.replica.add(ctx, t, s.stored); err != nil {
		return p.tryUnread(s, err)
	}
	return p.tryTools(ctx, s, t)
}

func dryRun() []string { return []string{metav1.DryRunAll} }

// tryUnserved is for a kind that the cluster lacks. The files may bring its CRD, and an operator that of another kind than ours.
func (p *planner) tryUnserved(s *step, cause error) error {
	s.unread = cause
	group := s.key().kind.Group
	isBrought := slices.ContainsFunc(p.in.objects, func(object *unstructured.Unstructured) bool {
		return keyOf(object).kind == definitionKind && strings.HasSuffix(object.GetName(), "."+group)
	})
	if !isBrought && (input.IsOurs(s.file) || isOfTheFleet(s.key().kind)) {
		s.fail(cause)
		return nil
	}
	s.Action, s.NotJudged = ssa.Created, !isBrought && input.MayReachMachines(s.file)
	if input.IsClass(s.key().kind) || input.IsNodePool(s.file) {
		s.file = s.file.DeepCopy()
		s.file.SetNamespace("")
		s.Namespace = ""
	}
	if !isBrought {
		s.note("%s", cause)
	}
	return nil
}

// tryUnread is for an object of which there can be no dry run. The base then stands for the cluster, but never for a pool or a host.
func (p *planner) tryUnread(s *step, cause error) (err error) {
	s.unread = cause
	if input.IsOurs(s.file) || input.IsNodePool(s.file) {
		s.NotJudged = p.options.ByIronpool // An apply goes on after an error, unless it may cost a host.
		s.fail(cause)
		return nil
	}
	s.applied = s.file
	switch {
	case s.isAsInBase:
		s.Action = ssa.Unchanged
	case s.former != nil:
		former := s.former.DeepCopy()
		former.SetNamespace(s.Namespace)
		s.Action, s.stored = ssa.Configured, cmp.Or(s.stored, former)
		s.Changes, err = ssa.Diff(former, s.file)
	default:
		s.Action = Unread
	}
	if s.Action != ssa.Unchanged && input.MayReachMachines(s.file) {
		s.note("it is not compared with the cluster: %s", cause)
	}
	// Which tool applies it is not known either.
	if choice := gitops.ChoiceOf("", s.file, s.file); s.former != nil && choice.Verb >= gitops.Recreate {
		s.choice, s.stored = choice, cmp.Or(s.stored, s.file)
	}
	return err
}

// tryTools keeps the attempt that changes most, since any of an object's tools may be the next to run.
func (p *planner) tryTools(ctx context.Context, s *step, t target) error {
	tools, err := toolsOf(s.stored, s.file, p.options.fieldManager())
	if err != nil {
		return err
	}
	var worst attempt
	anyChanges := sets.New[string]()
	for i, each := range tools {
		former, err := p.lastManifest(ctx, each, s)
		if err != nil {
			return err
		}
		tried := syncing{tool: each, replica: p.replica, target: t, stored: s.stored, former: former, mayForce: p.options.Apply.Force}.try(ctx)
		if tried.choice.Verb > s.choice.Verb {
			s.choice = tried.choice
		}
		anyChanges.Insert(tried.weightyFields()...)
		if i == 0 || tried.isWorseThan(worst) {
			worst = tried
		}
	}

	s.applied, s.Changes = worst.object, worst.changes
	switch {
	case s.stored == nil && s.applied != nil:
		s.Action = ssa.Created
	case s.applied != nil && len(s.Changes) == 0:
		s.Action = ssa.Unchanged
	case s.applied != nil || s.choice.Verb != gitops.Patch || isBystander(s.file):
		s.Action = ssa.Configured
	}
	if others := anyChanges.Delete(worst.weightyFields()...); others.Len() > 0 && !isBystander(s.file) {
		s.NotJudged = true
		s.note("more than one tool applies it, and another would change %s", strings.Join(sets.List(others), ", "))
	}
	if len(worst.unknown) > 0 && !isBystander(s.file) {
		s.NotJudged = true
		s.note("Helm 3 overwrites %s only if the chart's value has changed, which only --base can tell", strings.Join(worst.unknown, ", "))
	}
	// Our rules for another kind may be stricter than the cluster's, and no machine depends on it.
	if worst.refusal != nil && isBystander(s.file) {
		s.note("%s", worst.refusal)
	} else {
		s.fail(worst.refusal)
	}
	return nil
}
