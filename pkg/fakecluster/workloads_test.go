package fakecluster_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// byImage lets a pod's image say what becomes of it.
func byImage(pod *corev1.Pod) fakecluster.PodFate {
	return map[string]fakecluster.PodFate{
		"broken": {Outcome: fakecluster.PodNeverReady},
		"done":   {Outcome: fakecluster.PodSucceeded},
		"fails":  {Outcome: fakecluster.PodFailed},
		"slow":   {After: time.Minute, StopsAfter: time.Hour},
	}[pod.Spec.Containers[0].Image]
}

const (
	inApps   = "/apis/apps/v1/namespaces/default/"
	jobsPath = "/apis/batch/v1/namespaces/default/jobs"
)

func yamlWorkload(name, image, spec string) string {
	return fmt.Sprintf(`{metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[1]s}},
		template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, image: %s}]}}, %s}}`, name, image, spec)
}

func yamlJob(name, image, restartPolicy, spec string) string {
	return fmt.Sprintf("{metadata: {name: %s}, spec: {template: {spec: {restartPolicy: %s, containers: [{name: main, image: %s}]}}, %s}}", name, restartPolicy, image, spec)
}

const withClaim = "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"

// playSlowly lets some time pass before each request.
func playSlowly(t *testing.T, pause time.Duration, script ...line) {
	inBubble(t, fakecluster.Options{PodFate: byImage}, func(t *testing.T, cluster *fakecluster.Cluster) {
		for _, each := range script {
			time.Sleep(pause)
			play(t, cluster.Config(), []line{each})
		}
	})
}

func TestAPodTakesItsTimeAndItsClaimOutlastsIt(t *testing.T) {
	playSlowly(t, 25*time.Second,
		line{"", "POST", "/apis/storage.k8s.io/v1/storageclasses", `{metadata: {name: c, annotations: {storageclass.kubernetes.io/is-default-class: "true"}},
			provisioner: p, allowVolumeExpansion: true, volumeBindingMode: WaitForFirstConsumer}`, "201"},
		line{"", "POST", claimsPath, "{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}", "201"},
		line{"", "GET", claimsPath + "/data", "", `200.*"phase":"Pending"`},
		line{"", "POST", podsPath, `{metadata: {name: p}, spec: {terminationGracePeriodSeconds: 60, containers: [{name: main, image: slow}],
			volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}`, "201"},
		line{"", "GET", podsPath + "/p", "", `200.*"phase":"Running".*"ready":false`},
		line{"", "MERGE", claimsPath + "/data", "spec: {resources: {requests: {storage: 2Gi}}}", `200.*"phase":"Bound"`},
		line{"", "GET", podsPath + "/p", "", `200.*"ready":true`},
		line{"", "DELETE", claimsPath + "/data", "", `200.*"capacity":{"storage":"2Gi"}`},
		line{"", "DELETE", podsPath + "/p", "", "200"},
		line{"", "GET", podsPath + "/p", "", "200.*deletionTimestamp"},
		line{"", "GET", claimsPath + "/data", "", "200.*deletionTimestamp"},
		line{"", "GET", claimsPath + "/data", "", "404"},
		line{"", "GET", "/api/v1/persistentvolumes", "", `200.*"items":\[\]`},
	)
}

func TestAPodThatIsSeededAsRunningGetsANodeAndKeepsItsStatus(t *testing.T) {
	seed := object(t, "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: main, image: good}]}, status: {phase: Running, podIP: 10.0.0.1}}")
	inBubble(t, fakecluster.Options{Workloads: true, Objects: []runtime.Object{seed}}, func(t *testing.T, cluster *fakecluster.Cluster) {
		settle()
		pod := testenv.Must(core(cluster).CoreV1().Pods("default").Get(t.Context(), "p", metav1.GetOptions{}))(t)
		require.Equal(t, "fake-node", pod.Spec.NodeName)
		require.Equal(t, "10.0.0.1", pod.Status.PodIP)
	})
}

func TestWhatTimeDoesToWorkloads(t *testing.T) {
	playSlowly(t, time.Hour,
		line{"", "POST", inApps + "deployments", yamlWorkload("stuck", "broken", ""), "201"},
		line{"", "GET", inApps + "deployments/stuck", "", "200.*ProgressDeadlineExceeded"},
		line{"", "POST", inApps + "deployments", yamlWorkload("young", "good", "minReadySeconds: 5000, progressDeadlineSeconds: 9000"), "201"},
		line{"", "GET", inApps + "deployments/young", "", `200.*"readyReplicas":1,"unavailableReplicas":1`},
		line{"", "GET", inApps + "deployments/young", "", `200.*"availableReplicas":1`},
		line{"", "POST", jobsPath, yamlJob("retries", "fails", "Never", ""), "201"},
		line{"", "GET", jobsPath + "/retries", "", `200.*"type":"Failed".*BackoffLimitExceeded.*"failed":7`},
		line{"", "POST", jobsPath, yamlJob("restarts", "fails", "OnFailure", "backoffLimit: 2"), "201"},
		line{"", "GET", jobsPath + "/restarts", "", `200.*"type":"Failed".*BackoffLimitExceeded.*"failed":1`},
		line{"", "POST", jobsPath, yamlJob("late", "good", "Never", "activeDeadlineSeconds: 60, ttlSecondsAfterFinished: 5000"), "201"},
		line{"", "GET", jobsPath + "/late", "", `200.*"type":"Failed".*DeadlineExceeded`},
		line{"", "GET", jobsPath + "/late", "", "404"},
	)
}

func TestAdmissionSeesAWorkloadsPods(t *testing.T) {
	const team = "/apis/apps/v1/namespaces/team/deployments"
	playSlowly(t, time.Hour,
		line{"", "POST", "/api/v1/namespaces", "metadata: {name: team, labels: {pod-security.kubernetes.io/enforce: restricted}}", "201"},
		line{"", "GET", "/api/v1/namespaces/team/serviceaccounts/default", "", "200"},
		line{"", "POST", team, yamlWorkload("web", "good", ""), "201"},
		line{"", "GET", team + "/web", "", "200.*ReplicaFailure.*FailedCreate.*violates PodSecurity"},
		line{"", "MERGE", "/api/v1/namespaces/team", "metadata: {labels: null}", "200"},
		line{"", "GET", team + "/web", "", `200.*"availableReplicas":1`},
		line{"", "DELETE", "/api/v1/namespaces/team", "", "200"},
		line{"", "GET", "/api/v1/namespaces/team", "", "404"},
	)
}

func TestARolloutKeepsToItsSurgeAndItsUnavailability(t *testing.T) {
	inBubble(t, fakecluster.Options{PodFate: byImage}, func(t *testing.T, cluster *fakecluster.Cluster) {
		play(t, cluster.Config(), []line{{"", "POST", inApps + "deployments", yamlWorkload("web", "good", "replicas: 8"), "201"}})
		settle()
		play(t, cluster.Config(), []line{setImage(inApps+"deployments/web", "slow")})
		least, most := int32(8), int32(8)
		for range 60 {
			time.Sleep(10 * time.Second)
			status := testenv.Must(core(cluster).AppsV1().Deployments("default").Get(t.Context(), "web", get))(t).Status
			least, most = min(least, status.AvailableReplicas), max(most, status.Replicas)
		}
		require.Equal(t, []int32{6, 10}, []int32{least, most})
		play(t, cluster.Config(), []line{{"", "GET", inApps + "deployments/web", "", `200.*"replicas":8,"updatedReplicas":8.*NewReplicaSetAvailable`}})
	})
}

func setImage(path, image string) line {
	return line{"", "JSON", path, "[{op: replace, path: /spec/template/spec/containers/0/image, value: " + image + "}]", "200"}
}
