package workloads

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	annotationRevision = "deployment.kubernetes.io/revision"
	annotationDesired  = "deployment.kubernetes.io/desired-replicas"
	annotationMost     = "deployment.kubernetes.io/max-replicas"
)

// rollout is a Deployment with its ReplicaSets, which are changed in memory and then stored.
type rollout struct {
	*appsv1.Deployment
	// newest has the Deployment's template. It is nil until it is made. The others are in the order of their revisions.
	newest *appsv1.ReplicaSet
	older  []*appsv1.ReplicaSet

	wanted, surge, mayLack int32
}

func numberIn(set *appsv1.ReplicaSet, annotation string) int32 {
	number, _ := strconv.ParseInt(set.Annotations[annotation], 10, 32) // A set that was adopted has none, which counts as 0.
	return int32(number)
}

func newRollout(deployment *appsv1.Deployment, all []*appsv1.ReplicaSet) *rollout {
	d := &rollout{Deployment: deployment, wanted: *deployment.Spec.Replicas}
	if rolling := deployment.Spec.Strategy.RollingUpdate; rolling != nil {
		d.surge, d.mayLack = share(rolling.MaxSurge, d.wanted, true), share(rolling.MaxUnavailable, d.wanted, false)
		if d.surge == 0 {
			d.mayLack = max(d.mayLack, 1)
		}
	}
	slices.SortStableFunc(all, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Compare(numberIn(a, annotationRevision), numberIn(b, annotationRevision))
	})
	for _, set := range all {
		template := set.Spec.Template.DeepCopy()
		delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
		if d.newest == nil && equality.Semantic.DeepEqual(template, &deployment.Spec.Template) {
			d.newest = set.DeepCopy()
			continue
		}
		d.older = append(d.older, set.DeepCopy())
	}
	return d
}

func (d *rollout) sets() []*appsv1.ReplicaSet {
	if d.newest == nil {
		return d.older
	}
	return append(slices.Clone(d.older), d.newest)
}

func sum(sets []*appsv1.ReplicaSet, of func(*appsv1.ReplicaSet) int32) (total int32) {
	for _, set := range sets {
		total += of(set)
	}
	return total
}

func sizeOf(set *appsv1.ReplicaSet) int32 { return *set.Spec.Replicas }

func podsOf(set *appsv1.ReplicaSet) int32 {
	return set.Status.Replicas + ptr.Deref(set.Status.TerminatingReplicas, 0)
}

func availableIn(set *appsv1.ReplicaSet) int32 { return min(set.Status.AvailableReplicas, sizeOf(set)) }

func (r *runner) syncDeployment(ctx context.Context, deployment *appsv1.Deployment) error {
	o := appsOwner(deployment, "Deployment", deployment.Spec.Selector)
	stored, err := owned[appsv1.ReplicaSet](ctx, o, replicaSets)
	if err != nil {
		return err
	}
	d := newRollout(deployment, stored)
	if !o.isDeleting() {
		d.step(o)
		if err := r.storeSets(ctx, d, stored); err != nil {
			return err
		}
	}
	return r.reportRollout(ctx, d)
}

// step moves the sizes of the ReplicaSets one step on.
func (d *rollout) step(o owner) {
	active := where(d.sets(), func(set *appsv1.ReplicaSet) bool { return sizeOf(set) > 0 })
	wasScaled := slices.ContainsFunc(active, func(set *appsv1.ReplicaSet) bool { return numberIn(set, annotationDesired) != d.wanted })
	switch {
	case d.Spec.Paused || wasScaled:
		d.scale(active)
	case d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		d.recreate(o)
	default:
		d.roll(o)
	}
	if d.newest == nil {
		return
	}
	d.newest.Spec.MinReadySeconds = d.Spec.MinReadySeconds
	for name, value := range d.Annotations {
		if name != corev1.LastAppliedConfigAnnotation && !strings.HasPrefix(name, "deployment.kubernetes.io/") {
			metav1.SetMetaDataAnnotation(&d.newest.ObjectMeta, name, value)
		}
	}
	revision := int32(1)
	if len(d.older) > 0 {
		revision += numberIn(d.older[len(d.older)-1], annotationRevision)
	}
	metav1.SetMetaDataAnnotation(&d.newest.ObjectMeta, annotationRevision, fmt.Sprint(max(revision, numberIn(d.newest, annotationRevision))))
}

func (d *rollout) resize(set *appsv1.ReplicaSet, size int32) {
	set.Spec.Replicas = &size
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, annotationDesired, fmt.Sprint(d.wanted))
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, annotationMost, fmt.Sprint(d.wanted+d.surge))
}

func (d *rollout) makeNewest(o owner) {
	if d.newest != nil {
		return
	}
	hash, template, selector := hashOf(&d.Spec.Template), d.Spec.Template.DeepCopy(), d.Spec.Selector.DeepCopy()
	metav1.SetMetaDataLabel(&template.ObjectMeta, appsv1.DefaultDeploymentUniqueLabelKey, hash)
	d.newest = &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name + "-" + hash, Labels: template.Labels, OwnerReferences: o.references()},
		Spec:       appsv1.ReplicaSetSpec{Selector: metav1.AddLabelToSelector(selector, appsv1.DefaultDeploymentUniqueLabelKey, hash), Template: *template},
	}
	d.resize(d.newest, 0)
}

func (d *rollout) recreate(o owner) {
	for _, set := range d.older {
		if sizeOf(set) > 0 {
			d.resize(set, 0)
		}
	}
	if sum(d.older, podsOf) == 0 {
		d.makeNewest(o)
		d.resize(d.newest, d.wanted)
	}
}

func (d *rollout) roll(o owner) {
	d.makeNewest(o)
	room := max(0, d.wanted+d.surge-sum(d.sets(), sizeOf))
	if size := min(d.wanted, sizeOf(d.newest)+room); size != sizeOf(d.newest) {
		d.resize(d.newest, size)
		return
	}
	shrink := func(most int32, spare func(*appsv1.ReplicaSet) int32) {
		for _, set := range d.older {
			if by := min(most, spare(set)); by > 0 {
				d.resize(set, sizeOf(set)-by)
				most -= by
			}
		}
	}
	// Old pods that do not work go first, but no faster than new ones come to work.
	needed := d.wanted - d.mayLack
	shrink(sum(d.older, sizeOf)+availableIn(d.newest)-needed, func(set *appsv1.ReplicaSet) int32 { return sizeOf(set) - availableIn(set) })
	shrink(sum(d.sets(), availableIn)-needed, sizeOf)
}

// scale follows a change of replicas. In the middle of a rollout each ReplicaSet gets its share.
func (d *rollout) scale(active []*appsv1.ReplicaSet) {
	if all := d.sets(); len(active) == 0 && len(all) > 0 {
		active = all[len(all)-1:]
	}
	if len(active) == 1 {
		d.resize(active[0], d.wanted)
	}
	if len(active) <= 1 {
		return
	}
	allowed := d.wanted + d.surge
	left := allowed - sum(active, sizeOf)
	if left > 0 {
		slices.Reverse(active)
	}
	slices.SortStableFunc(active, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(sizeOf(b), sizeOf(a)) })
	for _, set := range active {
		fair := int32(math.Round(float64(sizeOf(set)*allowed)/float64(max(1, numberIn(set, annotationMost))))) - sizeOf(set)
		by := min(fair, left)
		if left <= 0 {
			by = min(0, max(fair, left))
		}
		d.resize(set, sizeOf(set)+by)
		left -= by
	}
	d.resize(active[0], max(0, sizeOf(active[0])+left))
}

func (r *runner) storeSets(ctx context.Context, d *rollout, stored []*appsv1.ReplicaSet) error {
	client := r.client.AppsV1().ReplicaSets(d.Namespace)
	for _, set := range d.sets() {
		var err error
		i := slices.IndexFunc(stored, func(other *appsv1.ReplicaSet) bool { return other.UID == set.UID })
		switch {
		case i < 0:
			_, err = client.Create(ctx, set, metav1.CreateOptions{})
		case sizeOf(set) != sizeOf(stored[i]) || set.Spec.MinReadySeconds != stored[i].Spec.MinReadySeconds || !maps.Equal(set.Annotations, stored[i].Annotations):
			err = edit(ctx, replicaSets, set, func(live *appsv1.ReplicaSet) { live.Spec, live.Annotations = set.Spec, set.Annotations })
		}
		if err != nil {
			return err
		}
	}
	if !d.Spec.Paused && !d.isComplete(d.Status) {
		return nil
	}
	for _, set := range d.older[:max(0, len(d.older)-int(*d.Spec.RevisionHistoryLimit))] {
		if sizeOf(set)+set.Status.Replicas > 0 || set.DeletionTimestamp != nil {
			continue
		}
		if err := client.Delete(ctx, set.Name, only(set)); err != nil {
			return err
		}
	}
	return nil
}
