package fakecluster_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509/pkix"
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

const (
	inDefault  = "/api/v1/namespaces/default"
	podsPath   = inDefault + "/pods"
	claimsPath = inDefault + "/persistentvolumeclaims"
)

func yamlPod(name, spec, container string) string {
	return fmt.Sprintf("{metadata: {name: %s, labels: {app: %[1]s}}, spec: {containers: [{name: main, image: i, %s}], %s}}", name, container, spec)
}

func grantToWorker(name, rules string) []line {
	return []line{
		{"", "POST", rbac + "/clusterroles", role("ClusterRole", name, "rules: "+rules), "201"},
		{"", "POST", rbac + "/clusterrolebindings", role("ClusterRoleBinding", name,
			"roleRef: {kind: ClusterRole, name: "+name+"}, subjects: [{kind: ServiceAccount, namespace: default, name: worker}]"), "201"},
	}
}

func classScript() []line {
	const (
		priorities = "/apis/scheduling.k8s.io/v1/priorityclasses"
		classes    = "/apis/storage.k8s.io/v1/storageclasses"
		grow       = "spec: {resources: {requests: {storage: 2Gi}}}"
	)
	claim := func(class string) string {
		return "{metadata: {name: " + class + "}, spec: {storageClassName: " + class + ", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	}
	return []line{
		{"", "POST", podsPath + dryRun, yamlPod("p", "priorityClassName: high", ""), "403.*no PriorityClass with name high"},
		{"", "POST", podsPath + dryRun, yamlPod("p", "priority: 5", ""), "403.*must not be provided"},
		{"", "POST", priorities, "{metadata: {name: high}, value: 7, globalDefault: true}", "201"},
		{"", "POST", podsPath + dryRun, yamlPod("p", "", ""), `201.*"priorityClassName":"high","priority":7`},
		{"", "POST", priorities, "{metadata: {name: second}, value: 8, globalDefault: true}", "403.*already marked as default"},

		{"", "POST", podsPath + dryRun, yamlPod("p", "runtimeClassName: kata", ""), "403.*RuntimeClass ..kata.. not found"},
		{"", "POST", podsPath + dryRun, yamlPod("p", "overhead: {cpu: 1}", ""), "403.*pod rejected"},
		{"", "POST", "/apis/node.k8s.io/v1/runtimeclasses", "{metadata: {name: kata}, handler: kata, overhead: {podFixed: {cpu: 1}}, scheduling: {nodeSelector: {a: b}}}", "201"},
		{"", "POST", podsPath + dryRun, yamlPod("p", "runtimeClassName: kata", ""), `201.*"nodeSelector":{"a":"b"}.*"overhead":{"cpu":"1"}`},
		{"", "POST", podsPath + dryRun, yamlPod("p", "runtimeClassName: kata, nodeSelector: {a: c}", ""), "403.*conflict"},

		{"", "POST", classes, "{metadata: {name: fixed}, provisioner: p}", "201"},
		{"", "POST", classes, "{metadata: {name: grows}, provisioner: p, allowVolumeExpansion: true}", "201"},
		{"", "POST", claimsPath, claim("fixed"), "201"},
		{"", "POST", claimsPath, claim("grows"), "201"},
		{"", "MERGE", claimsPath + "/fixed/status", "status: {phase: Bound}", "200"},
		{"", "MERGE", claimsPath + "/grows/status", "status: {phase: Bound}", "200"},
		{"", "MERGE", claimsPath + "/fixed", grow, "403.*must support resize"},
		{"", "MERGE", claimsPath + "/grows", grow, "200"},
	}
}

func namespaceScript() []line {
	const (
		strict  = "/api/v1/namespaces/strict"
		limited = "/api/v1/namespaces/limited"
		counted = "/api/v1/namespaces/counted"
		level   = "pod-security.kubernetes.io/"
	)
	// A request to a path with ".k8s.io/" gives the real server's caches a second.
	pause := line{"", "POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", "{}", "201"}
	return []line{
		{"", "POST", "/api/v1/namespaces", "metadata: {name: strict, labels: {" + level + "enforce: nonsense}}", "422"},
		{"", "POST", "/api/v1/namespaces", "metadata: {name: strict, labels: {" + level + "enforce: baseline, " + level + "warn: restricted}}", "201"},
		{"", "POST", "/api/v1/namespaces", "metadata: {name: limited}", "201"},
		{"", "POST", "/api/v1/namespaces", "metadata: {name: counted}", "201"},
		{"", "POST", limited + "/limitranges", `{metadata: {name: l}, spec: {limits: [
			{type: Container, min: {cpu: 100m}, max: {cpu: 1}, maxLimitRequestRatio: {cpu: 4}}, {type: PersistentVolumeClaim, max: {storage: 1Gi}}]}}`, "201"},
		{"", "POST", counted + "/resourcequotas", "{metadata: {name: q}, spec: {hard: {configmaps: 1, requests.cpu: 1}}}", "201"},
		{"", "MERGE", counted + "/resourcequotas/q/status", "status: {hard: {configmaps: 1, requests.cpu: 1}, used: {configmaps: 0, requests.cpu: 0}}", "200"},
		pause,

		{"", "POST", strict + "/pods", yamlPod("p", "hostNetwork: true", ""), "403.*violates PodSecurity ..baseline:latest"},
		{"", "POST", strict + "/pods", yamlPod("p", "", ""), "201.*would violate PodSecurity"},

		{"", "POST", limited + "/pods", yamlPod("p", "", ""), `201.*LimitRanger plugin set: cpu request for container main; cpu limit for container main.*"limits":{"cpu":"1"}`},
		{"", "POST", limited + "/pods", yamlPod("q", "", "resources: {limits: {cpu: 2}}"), "403.*maximum cpu usage per Container is 1, but limit is 2"},
		{"", "POST", limited + "/pods", yamlPod("q", "", "resources: {limits: {cpu: 50m}}"), "403.*minimum cpu usage per Container is 100m, but request is 50m"},
		{"", "POST", limited + "/pods", yamlPod("q", "", "resources: {requests: {cpu: 100m}}"), "403.*cpu max limit to request ratio per Container is 4"},
		{"", "POST", limited + "/persistentvolumeclaims", "{metadata: {name: c}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}",
			"403.*maximum storage usage per PersistentVolumeClaim is 1Gi, but request is 2Gi"},

		{"", "POST", counted + "/configmaps", yamlConfigMap("a", ""), "201"},
		{"", "POST", counted + "/configmaps", yamlConfigMap("b", ""), "403.*exceeded quota: q, requested: configmaps=1, used: configmaps=1, limited: configmaps=1"},
		{"", "POST", counted + "/pods", yamlPod("p", "", ""), "403.*must specify requests.cpu"},
		{"", "POST", counted + "/pods", yamlPod("p", "", "resources: {requests: {cpu: 2}}"), "403.*exceeded quota"},
	}
}

func ownerScript() []line {
	const blocking = "ownerReferences: [{apiVersion: v1, kind: Secret, name: s, uid: u, blockOwnerDeletion: true}]"
	const plain = "metadata: {ownerReferences: [{apiVersion: v1, kind: Secret, name: s, uid: other}]}"
	return slices.Concat(
		grantToWorker("maps", `[{apiGroups: [""], resources: [configmaps], verbs: [create, patch]}]`),
		[]line{
			{"admin", "GET", configMaps, "", "403"},
			{worker, "POST", configMaps + dryRun, yamlConfigMap("owned", blocking), "403.*can't set finalizers on"},
			{worker, "POST", configMaps, yamlConfigMap("free", ""), "201"},
			{worker, "MERGE", configMaps + "/free" + dryRun, plain, "403.*can't delete"},
		},
		grantToWorker("owners", `[{apiGroups: [""], resources: [secrets/finalizers, configmaps], verbs: [update, delete]}]`),
		[]line{
			{worker, "POST", configMaps + dryRun, yamlConfigMap("owned", blocking), "201"},
			{worker, "MERGE", configMaps + "/free" + dryRun, plain, "200"},
		},
	)
}

func certificateScript(t *testing.T) []line {
	const (
		requests = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
		approved = `status: {conditions: [{type: Approved, status: "True"}]}`
	)
	key := testenv.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	request := func(group, signer, usages string) string {
		text := testenv.Must(cert.MakeCSR(key, &pkix.Name{CommonName: "me", Organization: []string{group}}, nil, nil))(t)
		return fmt.Sprintf("{metadata: {name: r}, spec: {request: %s, signerName: %s, usages: [%s]}}", base64.StdEncoding.EncodeToString(text), signer, usages)
	}
	return slices.Concat(
		grantToWorker("approver", `[{apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests/approval, certificatesigningrequests/status], verbs: [patch]}]`),
		[]line{
			{"", "POST", requests + dryRun, request("system:masters", "kubernetes.io/kube-apiserver-client", "client auth"), "403.*not allowed"},
			{"", "POST", requests + dryRun, request("team", "nodomain", "client auth"), "422"},
			{"", "POST", requests + dryRun, request("team", "example.test/ca", "flying"), "422"},
			{"", "POST", requests, request("team", "example.test/ca", "client auth"), "201"},
			{"", "MERGE", requests + "/r/status", approved, "422.*may not add a condition"},
			{worker, "MERGE", requests + "/r/approval", approved, "403.*not permitted to approve"},
		},
		grantToWorker("signers", `[{apiGroups: [certificates.k8s.io], resources: [signers], resourceNames: [example.test/*], verbs: [approve]}]`),
		[]line{
			{worker, "MERGE", requests + "/r/approval", approved, "200.*lastUpdateTime"},
			{"", "MERGE", requests + "/r/approval", "status: {conditions: []}", "422.*may not remove"},
			{"", "MERGE", requests + "/r/status", "status: {certificate: AAAA}", "422"},
			{worker, "JSON", requests + "/r/status", `[{op: add, path: /status/conditions/-, value: {type: Failed, status: "True"}}]`, "403.*not permitted to sign"},
		},
	)
}

func subresourceScript() []line {
	const token = inDefault + "/serviceaccounts/worker/token"
	resize := func(resources string) string {
		return "[{op: replace, path: /spec/containers/0/resources, value: " + resources + "}]"
	}
	debug := func(container string) string { return "spec: {ephemeralContainers: [" + container + "]}" }
	eviction := func(more string) string {
		return "{apiVersion: policy/v1, kind: Eviction, metadata: {name: p}, " + more + "}"
	}
	return []line{
		{"", "POST", inDefault + "/serviceaccounts", "metadata: {name: worker}", "201"},
		{"", "POST", podsPath, yamlPod("p", "", "resources: {requests: {cpu: 1, memory: 1Gi}}"), "201"},
		{"", "JSON", podsPath + "/p/resize" + dryRun, resize("{requests: {cpu: 2, memory: 1Gi}}"), "200"},
		{"", "JSON", podsPath + "/p/resize" + dryRun, resize("{requests: {cpu: 1}}"), "422.*cannot be removed"},
		{"", "JSON", podsPath + "/p/resize" + dryRun, resize("{requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}}"), "422.*QOS Class"},
		{"", "JSON", podsPath + "/p/resize" + dryRun, resize("{requests: {cpu: 1, memory: 1Gi, ephemeral-storage: 1Gi}}"), "422.*only cpu and memory"},
		{"", "JSON", podsPath + "/p/resize" + dryRun, resize("{requests: {cpu: 2, memory: 1Gi}, limits: {cpu: 1}}"), "422"},

		{"", "MERGE", podsPath + "/p/ephemeralcontainers", debug("{name: main, image: i}"), "422"},
		{"", "MERGE", podsPath + "/p/ephemeralcontainers", debug("{name: d, image: i, ports: [{containerPort: 1}]}"), "422"},
		{"", "MERGE", podsPath + "/p/ephemeralcontainers", debug("{name: d, image: i}"), "200"},
		{"", "MERGE", podsPath + "/p/ephemeralcontainers", debug(""), "422.*removed"},

		{"", "GET", podsPath + "/p/log", "", "204"},
		{"", "GET", podsPath + "/p/log?container=other", "", "400.*not valid for pod"},
		{"", "GET", podsPath + "/missing/log", "", "404"},

		{"", "POST", token, "spec: {expirationSeconds: 60}", "422.*less than 10 minutes"},
		{"", "POST", token, "spec: {boundObjectRef: {apiVersion: v1, kind: Secret, name: missing}}", "404"},
		{"", "POST", token, "spec: {boundObjectRef: {apiVersion: v1, kind: ConfigMap, name: any}}", "400"},
		{"", "POST", token, "spec: {boundObjectRef: {apiVersion: v1, kind: Pod, name: p}}", "400.*different serviceaccount"},

		{"", "POST", podsPath + "/p/binding", "{metadata: {name: p, uid: earlier}, target: {name: node}}", "409"},
		{"", "POST", podsPath + "/p/binding", "{metadata: {name: p}, target: {name: node}}", "201"},
		{"", "MERGE", podsPath + "/p/status", `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`, "200"},
		{"", "POST", podsPath + "/p/eviction", eviction("deleteOptions: {preconditions: {uid: earlier}}"), "409"},
		{"", "POST", "/apis/policy/v1/namespaces/default/poddisruptionbudgets", "{metadata: {name: b}, spec: {minAvailable: 1, selector: {matchLabels: {app: p}}}}", "201"},
		{"", "POST", podsPath + "/p/eviction", eviction(""), `429.*"retryAfterSeconds":10`},

		{"", "POST", "/apis/apiregistration.k8s.io/v1/apiservices", "{metadata: {name: wrong}, spec: {group: example.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1}}", "422"},
		{"", "POST", "/apis/apiregistration.k8s.io/v1/apiservices", "{metadata: {name: v1.example.test}, spec: {group: example.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1}}", "201"},
		{"", "GET", "/apis/apiregistration.k8s.io/v1/apiservices", "", "200.*v1.example.test"},
	}
}

func TestRulesThatLookAtASecondObject(t *testing.T) {
	onBoth(t, func(t *testing.T, config *rest.Config) {
		play(t, config, slices.Concat(namespaceScript(), ownerScript(), classScript(), certificateScript(t)))
	})
}

func TestSubresourcesHaveRules(t *testing.T) {
	onBoth(t, func(t *testing.T, admin *rest.Config) {
		play(t, admin, subresourceScript())
		ctx, client := t.Context(), kubernetes.NewForConfigOrDie(admin)

		testenv.Must(client.CoreV1().Pods("default").Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "bound"},
			Spec:       corev1.PodSpec{ServiceAccountName: "worker", Containers: []corev1.Container{{Name: "main", Image: "i"}}},
		}, create))(t)
		asked := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: "bound"}}}
		token := testenv.Must(client.CoreV1().ServiceAccounts("default").CreateToken(ctx, "worker", asked, create))(t).Status.Token
		isGood := func() bool {
			review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
			return testenv.Must(client.AuthenticationV1().TokenReviews().Create(ctx, review, create))(t).Status.Authenticated
		}
		require.True(t, isGood())

		watcher := testenv.Must(client.CoreV1().Pods("default").Watch(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: "bound"})))(t)
		defer watcher.Stop()
		require.NoError(t, client.CoreV1().Pods("default").EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "bound"}}))
		<-watcher.ResultChan()
		marked := (<-watcher.ResultChan()).Object.(*corev1.Pod)
		require.Nil(t, marked.DeletionTimestamp)
		require.Equal(t, corev1.DisruptionTarget, marked.Status.Conditions[0].Type)
		testenv.Eventually(t, func() error { return testenv.Want(isGood(), false) })
	})
}

func TestTheRightToAnOwnersFinalizersIsNotUnused(t *testing.T) {
	cluster := fakecluster.Start(t, fakecluster.Options{})
	play(t, cluster.Config(), append(
		grantToWorker("r", `[{apiGroups: [""], resources: [configmaps], verbs: [create]}, {apiGroups: [""], resources: [secrets/finalizers], verbs: [update]}]`),
		line{worker, "POST", configMaps, yamlConfigMap("owned", "ownerReferences: [{apiVersion: v1, kind: Secret, name: s, uid: u, blockOwnerDeletion: true}]"), "201"},
	))
	require.Empty(t, cluster.UnusedRights())
}
