package workloads

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// revisionData is what a ControllerRevision holds: a patch that puts its template back, as kubectl rollout undo sends it.
type revisionData struct {
	Spec struct {
		Template struct {
			corev1.PodTemplateSpec
			Patch string `json:"$patch"`
		} `json:"template"`
	} `json:"spec"`
}

// history is the ControllerRevisions of a StatefulSet or a DaemonSet. The last is that of its template.
type history []*appsv1.ControllerRevision

func (h history) latest() *appsv1.ControllerRevision { return h[len(h)-1] }

// record returns a workload's history, with its template as the latest revision. hashLabel is where a revision has its hash.
func (r *runner) record(ctx context.Context, o owner, template *corev1.PodTemplateSpec, hashLabel string) (history, error) {
	all, err := owned[appsv1.ControllerRevision](ctx, o, revisions)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b *appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) })
	hash, number := hashOf(template), int64(1)
	name := o.GetName() + "-" + hash
	if len(all) > 0 && history(all).latest().Name == name {
		return all, nil
	}
	if len(all) > 0 {
		number += history(all).latest().Revision
	}
	if i := slices.IndexFunc(all, func(each *appsv1.ControllerRevision) bool { return each.Name == name }); i >= 0 {
		again := all[i]
		return append(slices.Delete(all, i, i+1), again), edit(ctx, revisions, again, func(stored *appsv1.ControllerRevision) { stored.Revision = number })
	}

	var data revisionData
	data.Spec.Template.PodTemplateSpec, data.Spec.Template.Patch = *template, "replace"
	raw, err := json.Marshal(data)
	if err != nil {
		return nil, err
	}
	made, err := r.client.AppsV1().ControllerRevisions(o.GetNamespace()).Create(ctx, &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: labels.Merge(template.Labels, labels.Set{hashLabel: hash}), Annotations: o.GetAnnotations(), OwnerReferences: o.references(),
		},
		Data: runtime.RawExtension{Raw: raw}, Revision: number,
	}, metav1.CreateOptions{})
	return append(all, made), err
}

func templateIn(revision *appsv1.ControllerRevision) (*corev1.PodTemplateSpec, error) {
	var data revisionData
	err := json.Unmarshal(revision.Data.Raw, &data)
	return &data.Spec.Template.PodTemplateSpec, err
}

// forget deletes the oldest revisions that are over the limit, and not in use.
func (r *runner) forget(ctx context.Context, h history, limit int32, isInUse func(*appsv1.ControllerRevision) bool) error {
	unused := slices.DeleteFunc(slices.Clone(h[:len(h)-1]), isInUse)
	for _, revision := range unused[:max(0, len(unused)-int(max(0, limit)))] {
		if err := r.client.AppsV1().ControllerRevisions(revision.Namespace).Delete(ctx, revision.Name, only(revision)); err != nil {
			return err
		}
	}
	return nil
}

func hasRevision(value string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.Labels[appsv1.ControllerRevisionHashLabelKey] == value }
}
