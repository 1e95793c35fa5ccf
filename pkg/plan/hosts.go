package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

// judgeInstance takes it that the instance has a host if isOffline.
func judgeInstance(s *step, isOffline bool) error {
	if s.stored == nil {
		return nil
	}
	entry := &s.Entry
	stored, storedErr := convert.To[osacv1alpha1.BareMetalInstance](s.stored)
	want, wantErr := convert.To[osacv1alpha1.BareMetalInstance](s.applied)
	if err := errors.Join(storedErr, wantErr); err != nil || (stored.Spec.ExternalHostID == "" && !isOffline) {
		return err // With no host yet, there is none to harm.
	}
	host := "its host"
	if !isOffline {
		host = "host " + cmp.Or(stored.Spec.ExternalHostName, stored.Spec.ExternalHostID)
	}
	if causes := entry.changedAllocation(); len(causes) > 0 && !isOffline {
		entry.add(Detail{Effect: ReprovisionsHost, Count: 1, Fields: causes, Summary: "erases the allocation of " + host + ", so it is lost"})
	}
	if causes := entry.changedInputs(); len(causes) > 0 {
		entry.add(Detail{Effect: ReprovisionsHost, Count: 1, Fields: causes, Summary: "provisions " + host + " again, which may wipe it"})
	}
	halted := want.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted
	if causes := entry.changed("spec.restartTrigger"); len(causes) > 0 && !halted && want.Spec.RestartTrigger != stored.Status.RestartTrigger {
		entry.add(Detail{Effect: RestartsHost, Count: 1, Fields: causes, Summary: "restarts " + host})
		if err := baremetal.CheckRestart(stored); err != nil && !isOffline {
			entry.note("on Metal3 this restart keeps the host off for good: %s", err)
		}
	}
	if causes := entry.changed("spec.runStrategy"); len(causes) > 0 && halted {
		entry.add(Detail{Effect: StopsHost, Count: 1, Fields: causes, Summary: "stops " + host})
	}
	return nil
}

// changedInputs returns the changed fields of an instance that the hub's config version covers, beside its allocation.
// The hub takes an empty selector for none, but not so empty labels.
func (e *Entry) changedInputs() []string {
	return e.changed("spec.templateID", "spec.templateParameters", "spec.selector.hostSelector.", "spec.inventorylabels", "spec.inventorypersistentlabels")
}

// giveBack adds the effect of deleting a number of some instances. The hub chooses which, so it counts the worst case.
func giveBack(entry *Entry, count int, instances []osacv1alpha1.BareMetalInstance, causes []string) {
	withHost := slices.DeleteFunc(slices.Clone(instances), func(instance osacv1alpha1.BareMetalInstance) bool { return instance.Spec.ExternalHostID == "" })
	lost := min(count, len(withHost))
	if lost <= 0 {
		return
	}
	howMany := fmt.Sprintf("%d hosts", lost)
	if count < len(instances) && len(withHost) < len(instances) {
		howMany = "up to " + howMany
	}
	summary := fmt.Sprintf("gives back %s unwiped, whatever their health, since their template is noop", howMany)
	if slices.ContainsFunc(withHost, func(instance osacv1alpha1.BareMetalInstance) bool {
		return instance.Spec.TemplateID != osacv1alpha1.TemplateNoop
	}) {
		summary = fmt.Sprintf("wipes and gives back %s, whatever their health", howMany)
	}
	entry.add(Detail{Effect: ReprovisionsHost, Count: lost, Fields: causes, Summary: summary})
}

func (p *planner) hostPool(ctx context.Context, s *step) error {
	causes := s.changed("spec.hostSets")
	if len(causes) == 0 {
		return nil
	}
	want, err := convert.To[osacv1alpha1.BareMetalPool](s.applied)
	if err != nil {
		return err
	}
	return p.shrink(ctx, &s.Entry, s.stored, want.Spec.HostSets, causes)
}

// shrink adds the hosts that a pool gives back if it keeps only some host sets.
func (p *planner) shrink(ctx context.Context, entry *Entry, pool *unstructured.Unstructured, kept []osacv1alpha1.HostSet, causes []string) error {
	instances, err := p.cs.OsacV1alpha1().BareMetalInstances(pool.GetNamespace()).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	byType := map[string][]osacv1alpha1.BareMetalInstance{}
	for _, instance := range instances.Items {
		isMember := metav1.IsControlledBy(&instance, pool) || instance.Labels[osacv1alpha1.LabelPoolID] == string(pool.GetUID())
		if hostType := cmp.Or(instance.Spec.HostType, instance.Labels[osacv1alpha1.LabelHostType]); isMember && instance.DeletionTimestamp == nil {
			byType[hostType] = append(byType[hostType], instance)
		}
	}
	replicas := map[string]int{}
	for _, set := range kept {
		replicas[set.HostType] = int(set.Replicas)
	}
	for _, hostType := range slices.Sorted(maps.Keys(byType)) {
		giveBack(entry, len(byType[hostType])-replicas[hostType], byType[hostType], causes)
	}
	return nil
}

// changedAllocation returns the changed fields among those in which the hub records an instance's host.
func (e *Entry) changedAllocation() []string {
	return e.changed("spec.externalHostID", "spec.externalHostName", "spec.hostClass")
}
