package plan

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

func (p *planner) instance(ctx context.Context, entry *Entry, applied *unstructured.Unstructured) error {
	if entry.Action != ssa.Configured {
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
	if causes := entry.changed("spec.templateID", "spec.templateParameters"); len(causes) > 0 {
		entry.add(Detail{Effect: ReprovisionsHost, Count: 1, Fields: causes, Summary: "provisions " + host + " again, which may wipe it"})
	}
	halted := want.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted
	if causes := entry.changed("spec.restartTrigger"); len(causes) > 0 && !halted && want.Spec.RestartTrigger != stored.Status.RestartTrigger {
		entry.add(Detail{Effect: RestartsHost, Count: 1, Fields: causes, Summary: "restarts " + host})
	}
	if causes := entry.changed("spec.runStrategy"); len(causes) > 0 && halted {
		entry.add(Detail{Effect: StopsHost, Count: 1, Fields: causes, Summary: "stops " + host})
	}
	return nil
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
	stored, err := p.cs.OsacV1alpha1().BareMetalPools(want.Namespace).Get(ctx, want.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	kept, lost := map[string]int32{}, 0
	for _, set := range want.Spec.HostSets {
		kept[set.HostType] = set.Replicas
	}
	for _, set := range stored.Spec.HostSets {
		lost += int(max(0, set.Replicas-kept[set.HostType]))
	}
	if lost > 0 {
		entry.add(
			Detail{
				Effect:  ReprovisionsHost,
				Count:   lost,
				Fields:  causes,
				Summary: fmt.Sprintf("wipes and gives back %d hosts, whatever their health", lost),
			},
		)
	}
	return nil
}
