package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/fleet/lint"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// comparison is a plan with no cluster. The base stands for what is stored, and every pool is taken to have nodes.
type comparison struct {
	steps []*step
}

// compareWithBase returns the steps with their effects.
func compareWithBase(ctx context.Context, in admitted) ([]*step, error) {
	if !in.base.IsWhole && !in.base.IsInGit {
		return nil, errors.New("an offline plan compares the files with their base, and these are not in git: give --base")
	}
	for _, document := range in.base.Documents {
		dropNamespace(document.Object)
	}
	for _, object := range slices.Concat(in.objects, in.faulty, in.defaulted) {
		dropNamespace(object)
	}
	formers, err := lint.Check(ctx, in.base.Documents, lint.Options{MayBeStored: true})
	if err != nil {
		return nil, err
	}
	before, after := byKey(formers.Objects), byKey(in.defaulted)

	c, unseen := comparison{steps: in.newSteps()}, in.base.Unseen(slices.Concat(in.objects, in.faulty))
	for _, s := range c.steps {
		s.stored, s.applied = cmp.Or(before[s.key()], s.former), cmp.Or(after[s.key()], s.file)
		if err := s.compareWithFormer(); err != nil {
			return nil, err
		}
		if s.former == nil && unseen.Has(s.file) && !isBystander(s.file) {
			s.NotJudged = true
			s.note("git does not have its file's folder or file in the base, so it may be new or moved: give --base to settle that")
		}
	}
	for _, former := range in.left() {
		s := &step{Entry: newEntry(former), former: former, stored: cmp.Or(before[keyOf(former)], former)}
		s.Action = Deleted
		c.steps = append(c.steps, s)
	}
	markRecreated(c.steps)
	for _, s := range c.steps {
		s.fail(c.judge(s))
	}
	c.doubtSyncers()
	return c.steps, nil
}

// dropNamespace is for the kinds that have none. With no server to ask, each object was given one, and kustomize may give it another.
func dropNamespace(object *unstructured.Unstructured) {
	if kind := keyOf(object).kind; input.IsClass(kind) || slices.Contains([]schema.GroupKind{nodePoolKind, namespaceKind, definitionKind}, kind) {
		object.SetNamespace("")
	}
}

func byKey(objects []*unstructured.Unstructured) map[objectKey]*unstructured.Unstructured {
	found := map[objectKey]*unstructured.Unstructured{}
	for _, object := range objects {
		found[keyOf(object)] = object
	}
	return found
}

func (s *step) compareWithFormer() (err error) {
	if s.former == nil {
		s.Action = ssa.Created
		return nil
	}
	if choice := gitops.ChoiceOf("", s.file, s.former); choice.Verb >= gitops.Recreate {
		s.choice = choice
	}
	s.Action = ssa.Unchanged
	if s.Changes, err = ssa.Diff(s.stored, s.applied); len(s.Changes) > 0 {
		s.Action = ssa.Configured
	}
	return err
}

func (c comparison) judge(s *step) error {
	kind := s.key().kind
	if s.Action == Deleted {
		return c.judgeDeletion(s, "deleted")
	}
	if s.Action == Recreated && kind != configMapKind && kind != secretKind {
		if err := c.judgeDeletion(s, "metadata.annotations."+s.choice.Cause); err != nil || s.Disrupts() {
			return err
		}
	}
	if !s.isNew() && len(s.Changes) == 0 {
		return nil
	}
	switch kind {
	case poolKind, nodePoolKind:
		return c.pool(s)
	case classKind, hostedClassKind:
		return c.class(s)
	case configMapKind:
		return c.configMap(s)
	case secretKind:
		s.NotJudged = s.NotJudged || isStub(s.key()) || (!s.isNew() && isHubRecord(s.stored))
		return nil
	case instanceKind:
		if host, isWritten, _ := unstructured.NestedString(s.file.Object, "spec", "externalHostID"); isWritten && host == "" && !s.isNew() {
			s.may(ReprovisionsHost, "may erase the allocation of its host, as any tool but ironpool and Helm 3 does", "spec.externalHostID")
		}
		return withoutCounts(s, judgeInstance(s, true))
	case orderKind:
		return withoutCounts(s, judgeOrder(s, true))
	case hostPoolKind:
		return shrinkOffline(s)
	case streamsKind:
		s.may(RebootsNodes, "may reboot the nodes of each MachineConfigPool that follows the default, outside any budget", s.changed("spec.defaultStream")...)
		return nil
	}
	if input.IsClass(kind) {
		s.NotJudged = s.NotJudged || len(s.changed("spec")) > 0
		return nil
	}
	s.NotJudged = s.NotJudged || input.MayReachMachines(s.file)
	return nil
}

// may adds an effect that depends on what runs, if it has a cause.
func (s *step) may(effect Effect, summary string, causes ...string) {
	if len(causes) > 0 {
		s.add(Detail{Effect: effect, May: true, Fields: causes, Summary: summary})
	}
}

func withoutCounts(s *step, err error) error {
	for i := range s.Details {
		s.Details[i].Count = 0
	}
	return err
}

func isHubRecord(secret *unstructured.Unstructured) bool {
	_, isLabelled := secret.GetLabels()[fulfillmentv1alpha1.GroupName+"/hub"]
	return isLabelled
}

func (c comparison) judgeDeletion(s *step, cause string) error {
	key, detail := s.key(), Detail{Fields: []string{cause}}
	switch dependents := c.dependentsOf(key); {
	case key.kind == poolKind && decision.Releases(s.stored):
		s.note("it releases its NodePool, and its nodes stay")
		return nil
	case key.kind == poolKind || key.kind == nodePoolKind:
		detail.Effect, detail.Summary = RemovesNodes, fmt.Sprintf("removes every node of %s, whatever the budgets", key.name)
	case key.kind == instanceKind || key.kind == orderKind || key.kind == hostPoolKind:
		detail.Effect, detail.Summary = ReprovisionsHost, "gives back every host that it has, and may wipe it"
	case len(dependents) > 0:
		removeDependency(&s.Entry, namesOfSteps(dependents), detail.Fields)
		return withoutCounts(s, nil)
	default:
		// Only the cluster knows what a namespace or a CRD holds.
		isInput := key.kind == namespaceKind || isStub(key) || isHubRecord(s.stored) || key.name == decision.BootImagesName
		s.NotJudged = isInput || (input.MayReachMachines(s.stored) && !input.IsClass(key.kind))
		return nil
	}
	for _, product := range []gitops.Product{gitops.ArgoCD, gitops.Flux, gitops.Helm} {
		if keeper, isKept := gitops.KeeperOf(product, s.stored); isKept && s.Action == Deleted {
			detail.May, detail.Summary = true, fmt.Sprintf("may be kept by %s, if %s applies it; else it %s", keeper, product, detail.Summary)
		}
	}
	s.add(detail)
	return nil
}

// dependentsOf returns the pools and orders of the files that name a class, a ConfigMap or a Secret.
func (c comparison) dependentsOf(key objectKey) []*step {
	if !input.IsClass(key.kind) && key.kind != configMapKind && key.kind != secretKind {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.steps), func(s *step) bool { return s.applied == nil || !s.names(key) })
}

// names says whether a pool or an order refers to an object. Their schemas have settled the types of the fields.
func (s *step) names(key objectKey) bool {
	spec, _ := s.applied.Object["spec"].(fields)
	switch kind := s.key().kind; {
	case kind == orderKind:
		return key.kind == secretKind && key.namespace == s.Namespace && spec["userDataSecret"] == key.name
	case kind != poolKind && kind != nodePoolKind:
		return false
	case key.kind == configMapKind:
		config, _ := spec["config"].([]any)
		return slices.ContainsFunc(config, func(entry any) bool { return reflect.DeepEqual(entry, fields{"name": key.name}) })
	default:
		class, _, _ := unstructured.NestedStringMap(spec, "template", "spec", "nodeClassRef")
		return isSameClass(objectKey{kind: schema.GroupKind{Group: class["group"], Kind: class["kind"]}, name: class["name"]}, key)
	}
}

func namesOfSteps(steps []*step) (names []string) {
	for _, s := range steps {
		names = append(names, wordFor(s.Kind)+"/"+s.Name)
	}
	return names
}

func shrinkOffline(s *step) error {
	if s.isNew() {
		return nil
	}
	was, wasErr := convert.To[osacv1alpha1.BareMetalPool](s.stored)
	is, isErr := convert.To[osacv1alpha1.BareMetalPool](s.applied)
	if err := errors.Join(wasErr, isErr); err != nil {
		return err
	}
	for _, old := range was.Spec.HostSets {
		if !slices.ContainsFunc(is.Spec.HostSets, func(set osacv1alpha1.HostSet) bool {
			return set.HostType == old.HostType && set.Replicas >= old.Replicas
		}) && old.Replicas > 0 {
			s.add(Detail{Effect: ReprovisionsHost, Fields: []string{"spec.hostSets"}, Summary: "gives back hosts of the type " + old.HostType + ", and may wipe them"})
		}
	}
	return nil
}
