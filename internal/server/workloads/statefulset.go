package workloads

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/podstatus"
)

// members is a StatefulSet with its pods.
type members struct {
	*appsv1.StatefulSet
	owner     owner
	byOrdinal map[int]*corev1.Pod
	// The ordinals from first up to end are wanted. Those from partition on get the revision update, and the others current.
	first, partition, end int
	current, update       *appsv1.ControllerRevision
}

func (m members) isWanted(ordinal int) bool { return ordinal >= m.first && ordinal < m.end }

// ordinalIn returns -1 unless a name is the prefix and a number.
func ordinalIn(name, prefix string) int {
	digits, hasPrefix := strings.CutPrefix(name, prefix+"-")
	ordinal, err := strconv.Atoi(digits)
	if !hasPrefix || err != nil {
		return -1
	}
	return ordinal
}

func (r *runner) syncStatefulSet(ctx context.Context, set *appsv1.StatefulSet) error {
	m := members{StatefulSet: set, owner: appsOwner(set, "StatefulSet", set.Spec.Selector), byOrdinal: map[int]*corev1.Pod{}}
	if m.owner.isDeleting() {
		return nil
	}
	all, podsErr := owned[corev1.Pod](ctx, m.owner, pods)
	past, historyErr := r.record(ctx, m.owner, &set.Spec.Template, "controller.kubernetes.io/hash")
	if err := errors.Join(podsErr, historyErr); err != nil {
		return err
	}
	for _, pod := range all {
		m.byOrdinal[ordinalIn(pod.Name, set.Name)] = pod
	}
	delete(m.byOrdinal, -1)
	m.first = int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	m.partition, m.end = m.first, m.first+int(*set.Spec.Replicas)
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		m.partition += int(ptr.Deref(rolling.Partition, 0))
	}
	m.current, m.update = past.latest(), past.latest()
	for _, revision := range past {
		if revision.Name == set.Status.CurrentRevision {
			m.current = revision
		}
	}
	isInUse := func(revision *appsv1.ControllerRevision) bool {
		return revision == m.current || slices.ContainsFunc(all, hasRevision(revision.Name))
	}
	return errors.Join(r.ownClaims(ctx, m), r.stepMembers(ctx, m), r.reportMembers(ctx, m), r.forget(ctx, past, *set.Spec.RevisionHistoryLimit, isInUse))
}

// stepMembers makes the missing pods from the first on, deletes the unwanted ones from the last on, and then replaces one that is outdated.
func (r *runner) stepMembers(ctx context.Context, m members) error {
	isOrdered := m.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	isHealthy := func(pod *corev1.Pod) bool {
		return pod != nil && isActive(pod) && r.available(m.Spec.MinReadySeconds)(pod)
	}
	for ordinal := m.first; ordinal < m.end; ordinal++ {
		var err error
		pod := m.byOrdinal[ordinal]
		if pod == nil {
			err = r.createMember(ctx, m, ordinal)
		} else if podstatus.HasEnded(pod) {
			err = r.deletePods(ctx, pod)
		}
		if err != nil || (isOrdered && !isHealthy(pod)) {
			return err
		}
	}
	unwanted := slices.DeleteFunc(slices.Sorted(maps.Keys(m.byOrdinal)), m.isWanted)
	for i, ordinal := range slices.Backward(unwanted) {
		hasSickElder := slices.ContainsFunc(unwanted[:i], func(elder int) bool { return !isHealthy(m.byOrdinal[elder]) })
		if isOrdered && hasSickElder && !isHealthy(m.byOrdinal[ordinal]) {
			return nil
		}
		if err := r.deletePods(ctx, m.byOrdinal[ordinal]); err != nil || isOrdered {
			return err
		}
	}
	if m.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return nil
	}
	for ordinal := m.end - 1; ordinal >= m.partition; ordinal-- {
		pod := m.byOrdinal[ordinal]
		if pod != nil && !hasRevision(m.update.Name)(pod) {
			return r.deletePods(ctx, pod)
		}
		if !isHealthy(pod) {
			return nil
		}
	}
	return nil
}

func (r *runner) createMember(ctx context.Context, m members, ordinal int) error {
	revision := m.update
	if ordinal < m.partition {
		revision = m.current
	}
	template, err := templateIn(revision)
	if err != nil {
		return err
	}
	pod := newPod(m.owner, template)
	pod.Name = fmt.Sprintf("%s-%d", m.Name, ordinal)
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, m.Spec.ServiceName
	pod.Labels = labels.Merge(pod.Labels, labels.Set{
		appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: strconv.Itoa(ordinal), appsv1.StatefulSetRevisionLabel: revision.Name,
	})
	var mounted []corev1.Volume
	for _, wanted := range m.Spec.VolumeClaimTemplates {
		name := wanted.Name + "-" + pod.Name
		if err := r.ensureClaim(ctx, m, wanted, name); err != nil {
			return err
		}
		pod.Spec.Volumes = where(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name != wanted.Name })
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
		mounted = append(mounted, corev1.Volume{Name: wanted.Name, VolumeSource: source})
	}
	pod.Spec.Volumes = slices.Concat(mounted, pod.Spec.Volumes)
	return r.createPod(ctx, pod)
}

func (r *runner) ensureClaim(ctx context.Context, m members, template corev1.PersistentVolumeClaim, name string) error {
	if stored := r.store.Get(memstore.Key(claims, m.Namespace, name)); stored != nil {
		if stored.Deleting {
			return apierrors.NewConflict(claims, name, errors.New("it is being deleted"))
		}
		return nil
	}
	template.Name, template.Namespace, template.Labels = name, m.Namespace, labels.Merge(template.Labels, m.Spec.Selector.MatchLabels)
	_, err := r.client.CoreV1().PersistentVolumeClaims(m.Namespace).Create(ctx, &template, metav1.CreateOptions{})
	return err
}

// ownClaims carries out the retention policy: a claim that is to go with its set or its pod is owned by that.
func (r *runner) ownClaims(ctx context.Context, m members) error {
	policy, deletes := m.Spec.PersistentVolumeClaimRetentionPolicy, appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	for ordinal, pod := range m.byOrdinal {
		var wanted []metav1.OwnerReference
		if policy.WhenScaled == deletes && !m.isWanted(ordinal) {
			wanted = owner{Object: pod, kind: corev1.SchemeGroupVersion.WithKind("Pod")}.references()
		} else if policy.WhenDeleted == deletes {
			wanted = m.owner.references()
		}
		for _, template := range m.Spec.VolumeClaimTemplates {
			record := r.store.Get(memstore.Key(claims, m.Namespace, template.Name+"-"+pod.Name))
			if controller := controllerOf(record); record == nil || (controller != nil && controller.UID != m.UID && controller.UID != pod.UID) {
				continue
			}
			owners := append(where(record.Owners, func(other metav1.OwnerReference) bool { return other.UID != m.UID && other.UID != pod.UID }), wanted...)
			if equality.Semantic.DeepEqual(owners, record.Owners) {
				continue
			}
			claim := memstore.Read[corev1.PersistentVolumeClaim](record)
			if err := edit(ctx, claims, claim, func(stored *corev1.PersistentVolumeClaim) { stored.OwnerReferences = owners }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *runner) reportMembers(ctx context.Context, m members) error {
	all := slices.Collect(maps.Values(m.byOrdinal))
	staying := slices.DeleteFunc(slices.Clone(all), isTerminating)
	status := appsv1.StatefulSetStatus{
		ObservedGeneration: m.Generation, CollisionCount: new(int32(0)), Conditions: m.Status.Conditions,
		Replicas: int32(len(all)), ReadyReplicas: count(all, podstatus.IsReady), AvailableReplicas: count(all, r.available(m.Spec.MinReadySeconds)),
		CurrentRevision: m.current.Name, CurrentReplicas: count(staying, hasRevision(m.current.Name)),
		UpdateRevision: m.update.Name, UpdatedReplicas: count(staying, hasRevision(m.update.Name)),
	}
	rolls := m.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType
	if rolls && min(status.UpdatedReplicas, status.ReadyReplicas) >= *m.Spec.Replicas {
		status.CurrentRevision, status.CurrentReplicas = status.UpdateRevision, status.UpdatedReplicas
	}
	return writeStatus(ctx, statefulSets, m.StatefulSet, status, func(s *appsv1.StatefulSet) *appsv1.StatefulSetStatus { return &s.Status })
}
