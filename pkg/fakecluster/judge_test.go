//go:build realserver

package fakecluster_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/jsonpath"

	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

var stories = flag.Int("stories", 2, "how many seeded stories of each workload to compare with kube-controller-manager")

// story is some requests about workloads whose names start with its own.
type story struct {
	name  string
	steps []line
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func editSpec(path, spec string) line { return line{"", "MERGE", path, "spec: {" + spec + "}", "200"} }

// storyOf creates a workload, makes some seeded edits, and deletes it.
func storyOf(kind string, seed uint64) story {
	random, name := rand.New(rand.NewPCG(seed, 1)), fmt.Sprintf("%s%dx", kind[:3], seed)
	path := inApps + kind + "/" + name
	scale := func() line { return editSpec(path, fmt.Sprint("replicas: ", random.IntN(6))) }
	image := func() line { return setImage(path, pick(random, "one", "two", "three", "broken")) }
	first, edits := "", []func() line{image}
	switch kind {
	case "deployments":
		first = yamlWorkload(name, "one", "replicas: 4, "+pick(random, "", "revisionHistoryLimit: 1", "strategy: {type: Recreate}", "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 2}}"))
		edits = append(edits, image, scale, func() line { return editSpec(path, fmt.Sprint("paused: ", random.IntN(3) == 0)) })
	case "statefulsets":
		first = yamlWorkload(name, "one", "replicas: 3, serviceName: s, "+withClaim+", "+pick(random, "", "updateStrategy: {type: OnDelete}", "ordinals: {start: 2}",
			"persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}"))
		edits = append(edits, scale,
			func() line { return line{"", "DELETE", fmt.Sprintf("%s/%s-2", podsPath, name), "", "(200|404)"} },
			func() line {
				return editSpec(path, fmt.Sprintf("updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: %d}}", random.IntN(3)))
			})
	case "daemonsets":
		first = yamlWorkload(name, "one", "")
		edits = append(edits, func() line {
			return editSpec(path, "template: {spec: {nodeSelector: {zone: "+pick(random, "a", "null")+"}}}")
		})
	}
	steps := []line{{"", "POST", inApps + kind, first, "201"}}
	for range 8 {
		steps = append(steps, pick(random, edits...)())
	}
	return story{name, append(steps, line{"", "DELETE", path, "", "200"})}
}

func fixedStories() []story {
	job := func(name, image, spec string, later ...line) story {
		return story{name, append([]line{{"", "POST", jobsPath, yamlJob(name, image, "Never", spec), "201"}}, later...)}
	}
	const adopted = inApps + "statefulsets/adopted"
	return []story{
		job("many", "done", "completions: 5, parallelism: 2"),
		job("indexed", "done", "completions: 3, parallelism: 3, completionMode: Indexed"),
		job("failing", "fails", "backoffLimit: 1"),
		job("paused", "one", "parallelism: 2, suspend: true", editSpec(jobsPath+"/paused", "suspend: false"), editSpec(jobsPath+"/paused", "parallelism: 1"),
			editSpec(jobsPath+"/paused", "suspend: true")),
		{"adopted", []line{
			{"", "POST", inApps + "statefulsets", yamlWorkload("adopted", "one", "replicas: 2, podManagementPolicy: Parallel"), "201"},
			{"", "DELETE", adopted + "?propagationPolicy=Orphan", "", "200"},
			{"", "POST", inApps + "statefulsets", yamlWorkload("adopted", "two", "replicas: 3, podManagementPolicy: Parallel"), "201"},
		}},
	}
}

// judged are the kinds to compare, each with the fields that operators read.
var judged = map[string]string{
	inApps + "deployments":         "{.status.replicas} {.status.updatedReplicas} {.status.readyReplicas} {.status.availableReplicas} {.status.unavailableReplicas}",
	inApps + "replicasets":         "{.spec.template.spec.containers[0].image} {.spec.replicas} {.status.replicas} {.status.fullyLabeledReplicas} {.status.availableReplicas}",
	inApps + "statefulsets":        "{.status.replicas} {.status.readyReplicas} {.status.availableReplicas} {.status.currentReplicas} {.status.updatedReplicas}",
	inApps + "daemonsets":          "{.status.desiredNumberScheduled} {.status.currentNumberScheduled} {.status.updatedNumberScheduled} {.status.numberReady} {.status.numberUnavailable}",
	inApps + "controllerrevisions": "{.revision} {.data.spec.template.spec.containers[0].image}",
	jobsPath:                       "{.status.active} {.status.ready} {.status.succeeded} {.status.failed} {.status.completedIndexes}",
	podsPath:                       "{.spec.containers[0].image} {.spec.containers[0].env} {.spec.hostname} {.spec.subdomain} {.spec.volumes} {.status.phase} {.metadata.finalizers}",
	claimsPath:                     "{.metadata.name} {.status.phase}",
}

// describe returns the state of a story's objects, with no name or hash that a cluster chooses.
func describe(t *testing.T, config *rest.Config, name string) (described []string) {
	client := kubernetes.NewForConfigOrDie(config).Discovery().RESTClient()
	for at, fields := range judged {
		var list unstructured.UnstructuredList
		require.NoError(t, list.UnmarshalJSON(testenv.Must(client.Get().AbsPath(at).DoRaw(t.Context()))(t)))
		printer := jsonpath.New(at).AllowMissingKeys(true)
		require.NoError(t, printer.Parse(fields+` revision {.metadata.annotations.deployment\.kubernetes\.io/revision} of {.metadata.ownerReferences[*].kind}`))
		for _, each := range list.Items {
			if !strings.Contains(each.GetName(), name) {
				continue
			}
			text := bytes.NewBufferString(each.GetKind() + " ")
			require.NoError(t, printer.Execute(text, each.Object))
			status, _ := each.Object["status"].(map[string]any)
			isSeen := status["observedGeneration"] == nil || each.GetKind() == "Pod" || status["observedGeneration"] == each.GetGeneration()
			described = append(described, fmt.Sprint(text, slices.Sorted(maps.Keys(each.GetLabels())), conditionsOf(each),
				" seen:", isSeen, " rolled:", status["currentRevision"] == status["updateRevision"], " deleted:", each.GetDeletionTimestamp() != nil))
		}
	}
	slices.Sort(described)
	return described
}

func conditionsOf(object unstructured.Unstructured) (described []string) {
	if object.GetKind() == "Pod" || object.GetKind() == "PersistentVolumeClaim" {
		return nil // No controller of workloads writes those.
	}
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	for _, each := range conditions {
		condition := each.(map[string]any)
		// While a rollout is stuck, the reason of its progress depends on which write came last.
		reason := strings.NewReplacer("ReplicaSetUpdated", "-", "NewReplicaSetCreated", "-", "FoundNewReplicaSet", "-", "DeploymentResumed", "-").Replace(fmt.Sprint(condition["reason"]))
		if reason == "-" || (reason == "NewReplicaSetAvailable" && isBeingRecreated(object)) {
			described = append(described, "Progressing")
			continue
		}
		described = append(described, fmt.Sprint(condition["type"], "=", condition["status"], " ", reason))
	}
	slices.Sort(described)
	return described
}

// isBeingRecreated spots a Deployment on which the real controller sometimes leaves the reason of the rollout before.
func isBeingRecreated(object unstructured.Unstructured) bool {
	strategy, _, _ := unstructured.NestedString(object.Object, "spec", "strategy", "type")
	unavailable, _, _ := unstructured.NestedInt64(object.Object, "status", "unavailableReplicas")
	return strategy == "Recreate" && unavailable > 0
}

// playNodes is as much of a scheduler, a kubelet and a storage driver as kube-controller-manager needs.
func playNodes(ctx context.Context, client kubernetes.Interface) error {
	pods, claims := client.CoreV1().Pods("default"), client.CoreV1().PersistentVolumeClaims("default")
	advance := func(pod *corev1.Pod) (err error) {
		switch {
		case pod.DeletionTimestamp != nil:
			return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
		case pod.Spec.NodeName == "":
			node := "one"
			if pod.Spec.Affinity != nil {
				node = pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
			}
			return pods.Bind(ctx, &corev1.Binding{ObjectMeta: pod.ObjectMeta, Target: corev1.ObjectReference{Name: node}}, create)
		case pod.Status.Phase == corev1.PodPending:
			pod = pod.DeepCopy()
			outcome := byImage(pod).Outcome
			pod.Status.Phase = cmp.Or(map[fakecluster.PodOutcome]corev1.PodPhase{fakecluster.PodSucceeded: corev1.PodSucceeded, fakecluster.PodFailed: corev1.PodFailed}[outcome], corev1.PodRunning)
			if outcome == fakecluster.PodReady {
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
			}
			_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		}
		return err
	}
	watched := informers.NewSharedInformerFactory(client, 0)
	podCache, claimCache := watched.Core().V1().Pods().Informer().GetStore(), watched.Core().V1().PersistentVolumeClaims().Informer().GetStore()
	watched.Start(ctx.Done())
	defer watched.Shutdown()
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		var errs []error
		for _, pod := range podCache.List() {
			errs = append(errs, advance(pod.(*corev1.Pod)))
		}
		for _, cached := range claimCache.List() {
			if claim := cached.(*corev1.PersistentVolumeClaim).DeepCopy(); claim.Status.Phase == corev1.ClaimPending {
				claim.Status.Phase = corev1.ClaimBound
				_, err := claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
				errs = append(errs, err)
			}
		}
		if err := errors.Join(slices.DeleteFunc(errs, func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) })...); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

var threeNodes = []line{
	{"", "POST", "/api/v1/nodes", "metadata: {name: one, labels: {zone: a}}", "201"},
	{"", "POST", "/api/v1/nodes", "metadata: {name: two, labels: {zone: a}}", "201"},
	{"", "POST", "/api/v1/nodes", "metadata: {name: three}", "201"},
	{"", "MERGE", "/api/v1/nodes/one", "spec: {taints: []}", "200"},
	{"", "MERGE", "/api/v1/nodes/two", "spec: {taints: []}", "200"},
	{"", "MERGE", "/api/v1/nodes/three", "spec: {taints: []}", "200"},
}

func realWorkloads(t testing.TB) *controlplane.Plane {
	plane := testplane.StartReal(t)
	require.NoError(t, plane.StartControllers("deployment", "replicaset", "statefulset", "daemonset", "job", "pvc-protection", "garbagecollector"))
	plane.Go(func(ctx context.Context) error { return playNodes(ctx, kubernetes.NewForConfigOrDie(plane.Config)) })
	return plane
}

func TestWorkloadsSettleAsWithTheControllerManager(t *testing.T) {
	t.Parallel()
	config := realWorkloads(t).Config
	play(t, config, threeNodes)
	all := fixedStories()
	for seed := range uint64(*stories) {
		all = append(all, storyOf("deployments", seed), storyOf("statefulsets", seed), storyOf("daemonsets", seed))
	}
	for _, each := range all {
		t.Run(each.name, func(t *testing.T) {
			t.Parallel()
			var onFake [][]string
			inBubble(t, fakecluster.Options{PodFate: byImage}, func(t *testing.T, cluster *fakecluster.Cluster) {
				play(t, cluster.Config(), threeNodes)
				for _, step := range each.steps {
					play(t, cluster.Config(), []line{step})
					time.Sleep(30 * time.Second)
					onFake = append(onFake, describe(t, cluster.Config(), each.name))
				}
			})
			for i, step := range each.steps {
				play(t, config, []line{step})
				// A state that the real one only passes through does not last for three looks.
				looks := 0
				testenv.Eventually(t, func() error {
					onServer := describe(t, config, each.name)
					if looks++; !slices.Equal(onServer, onFake[i]) {
						looks = 0
					}
					if looks < 3 {
						return fmt.Errorf("after %v\nthe server has\n%s\nand the fake\n%s", each.steps[:i+1], strings.Join(onServer, "\n"), strings.Join(onFake[i], "\n"))
					}
					return nil
				})
			}
		})
	}
}
