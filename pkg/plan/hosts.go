package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

func (p *planner) instance(ctx context.Context, entry *Entry, applied *unstructured.Unstructured) error {
	if len(entry.Changes) == 0 {
		return nil
	}
	want, err := convert.To[osacv1alpha1.BareMetalInstance](applied)
	if err != nil {
		return err
	}
	stored, err := p.cs.OsacV1alpha1().BareMetalInstances(want.Namespace).Get(ctx, want.Name, metav1.GetOptions{})
	if err != nil || stored.Spec.ExternalHostID == "" {
		return err // with no host yet, there is none to harm
	}
	host := "host " + cmp.Or(stored.Spec.ExternalHostName, stored.Spec.ExternalHostID)
	if causes := entry.changed("spec.externalHostID", "spec.hostClass"); len(causes) > 0 {
		entry.add(Detail{Effect: ReprovisionsHost, Count: 1, Fields: causes, Summary: "erases the allocation of " + host + ", so it is lost"})
	}
	if causes := entry.changed("spec.templateID", "spec.templateParameters"); len(causes) > 0 {
		entry.add(Detail{Effect: ReprovisionsHost, Count: 1, Fields: causes, Summary: "provisions " + host + " again, which may wipe it"})
	}
	halted := want.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted
	if causes := entry.changed("spec.restartTrigger"); len(causes) > 0 && !halted && want.Spec.RestartTrigger != stored.Status.RestartTrigger {
		entry.add(Detail{Effect: RestartsHost, Count: 1, Fields: causes, Summary: "restarts " + host})
		if err := baremetal.CheckRestart(stored); err != nil {
			entry.note("on Metal3 this restart keeps the host off for good: %s", err)
		}
	}
	if causes := entry.changed("spec.runStrategy"); len(causes) > 0 && halted {
		entry.add(Detail{Effect: StopsHost, Count: 1, Fields: causes, Summary: "stops " + host})
	}
	return nil
}

func (p *planner) deleteInstance(ctx context.Context, entry *Entry, stored *unstructured.Unstructured) error {
	instance, err := p.cs.OsacV1alpha1().BareMetalInstances(stored.GetNamespace()).Get(ctx, stored.GetName(), metav1.GetOptions{})
	if err == nil {
		giveBack(entry, 1, []osacv1alpha1.BareMetalInstance{*instance}, deletionCause)
	}
	return err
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

func (p *planner) hostPool(ctx context.Context, entry *Entry, applied *unstructured.Unstructured) error {
	causes := entry.changed("spec.hostSets")
	if len(causes) == 0 {
		return nil
	}
	want, err := convert.To[osacv1alpha1.BareMetalPool](applied)
	if err != nil {
		return err
	}
	return p.shrink(ctx, entry, applied, want.Spec.HostSets, causes)
}

// shrink adds the hosts that a pool gives back if it keeps only some host sets.
func (p *planner) shrink(ctx context.Context, entry *Entry, object *unstructured.Unstructured, kept []osacv1alpha1.HostSet, causes []string) error {
	pool, err := p.cs.OsacV1alpha1().BareMetalPools(object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	instances, err := p.cs.OsacV1alpha1().BareMetalInstances(pool.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	byType := map[string][]osacv1alpha1.BareMetalInstance{}
	for _, instance := range instances.Items {
		isMember := metav1.IsControlledBy(&instance, pool) || instance.Labels[osacv1alpha1.LabelPoolID] == string(pool.UID)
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
