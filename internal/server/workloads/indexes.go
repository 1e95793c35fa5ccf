package workloads

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// indexOf returns the index of an Indexed Job's pod. That of any other pod is 0, and is not used.
func indexOf(pod *corev1.Pod) int {
	index, _ := strconv.Atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation])
	return index
}

func setIndex(pod *corev1.Pod, job string, index int) {
	const key = batchv1.JobCompletionIndexAnnotation
	pod.Spec.Hostname = fmt.Sprintf("%s-%d", job, index)
	pod.GenerateName = pod.Spec.Hostname + "-"
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, strconv.Itoa(index))
	metav1.SetMetaDataLabel(&pod.ObjectMeta, key, strconv.Itoa(index))
	fromLabel := &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + key + "']"}}
	for i := range pod.Spec.Containers {
		pod.Spec.Containers[i].Env = append(pod.Spec.Containers[i].Env, corev1.EnvVar{Name: "JOB_COMPLETION_INDEX", ValueFrom: fromLabel})
	}
}

// parseIndexes reads what formatIndexes writes. As on a cluster, a part that is no number or range is left out.
func parseIndexes(text string) sets.Set[int] {
	indexes := sets.New[int]()
	for part := range strings.SplitSeq(text, ",") {
		from, to, _ := strings.Cut(part, "-")
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(cmp.Or(to, from))
		for index := first; index <= last && firstErr == nil && lastErr == nil; index++ {
			indexes.Insert(index)
		}
	}
	return indexes
}

// formatIndexes writes a run of three or more as a range, as in "0,1,4-7".
func formatIndexes(indexes sets.Set[int]) string {
	var parts []string
	for _, first := range sets.List(indexes) {
		if indexes.Has(first - 1) {
			continue
		}
		last := first
		for indexes.Has(last + 1) {
			last++
		}
		switch last - first {
		case 0:
			parts = append(parts, strconv.Itoa(first))
		case 1:
			parts = append(parts, fmt.Sprintf("%d,%d", first, last))
		default:
			parts = append(parts, fmt.Sprintf("%d-%d", first, last))
		}
	}
	return strings.Join(parts, ",")
}
