//go:build realserver

package fakecluster_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// call is one request. Its body is YAML.
type call struct{ verb, path, body string }

const (
	pods        = "/api/v1/namespaces/default/pods"
	deployments = "/apis/apps/v1/namespaces/default/deployments"
	podSpec     = "containers: [{name: c, image: 'i:1', ports: [{containerPort: 80}]}]"
	template    = "template: {metadata: {labels: {app: a}}, spec: {" + podSpec + "}}"
)

func post(path, apiVersion, kind, name, rest string) call {
	return call{"POST", path, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}", apiVersion, kind, name, rest)}
}

// builtinCalls run in order, on one cluster.
var builtinCalls = []call{
	post("/api/v1/namespaces/missing/configmaps", "v1", "ConfigMap", "a", ""),
	post("/api/v1/namespaces", "v1", "Namespace", "team", ""),
	{"DELETE", "/api/v1/namespaces/team", ""},
	post("/api/v1/namespaces/team/configmaps", "v1", "ConfigMap", "a", ""),
	{"DELETE", "/api/v1/namespaces/default", ""},

	post("/api/v1/namespaces/default/secrets", "v1", "Secret", "s", "stringData: {a: b}, immutable: true"),
	{"MERGE", "/api/v1/namespaces/default/secrets/s", "stringData: {a: c}"},
	{"GET", "/api/v1/namespaces/default/secrets?fieldSelector=type%3DOpaque", ""},
	{"DELETE", "/api/v1/namespaces/default/secrets/s", ""},

	post(pods+"?dryRun=All", "v1", "Pod", "spread, labels: {app: a}", "spec: {"+podSpec+`, topologySpreadConstraints: [
		{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [app]}]}`),
	post(pods, "v1", "Pod", "empty", "spec: {}"),
	post(pods, "v1", "Pod", "unbound", "spec: {"+podSpec+"}"),
	post(pods, "v1", "Pod", "bound", "spec: {"+podSpec+"}"),
	post(pods+"/bound/binding", "v1", "Binding", "bound", "target: {name: node}"),
	post(pods+"/bound/binding", "v1", "Binding", "bound", "target: {name: other}"),
	{"GET", pods + "?fieldSelector=spec.nodeName%3Dnode", ""},
	{"GET", pods + "?fieldSelector=spec.odd%3Dnode", ""},
	{"MERGE", pods + "/bound/status", "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"},
	{"DELETE", pods + "/unbound", ""},
	{"GET", pods + "/unbound", ""},
	post(
		"/apis/policy/v1/namespaces/default/poddisruptionbudgets",
		"policy/v1",
		"PodDisruptionBudget",
		"all",
		"spec: {selector: {}, minAvailable: 1}",
	),
	{
		"MERGE",
		"/apis/policy/v1/namespaces/default/poddisruptionbudgets/all/status",
		"status: {observedGeneration: 1, desiredHealthy: 1, currentHealthy: 1}",
	},
	post(pods+"/bound/eviction", "policy/v1", "Eviction", "bound", ""),
	{"MERGE", "/apis/policy/v1/namespaces/default/poddisruptionbudgets/all/status", "status: {disruptionsAllowed: 1}"},
	post(pods+"/bound/eviction", "policy/v1", "Eviction", "bound", ""),
	{"GET", pods + "/bound", ""},
	{"DELETE", pods + "/bound?gracePeriodSeconds=0", ""},
	{"GET", pods + "/bound", ""},

	post(deployments, "apps/v1", "Deployment", "d", "status: {replicas: 9}, spec: {selector: {matchLabels: {app: a}}, "+template+"}"),
	post(deployments, "apps/v1", "Deployment", "mismatch", "spec: {selector: {matchLabels: {app: b}}, "+template+"}"),
	{"STRATEGIC", deployments + "/d", "spec: {template: {spec: {containers: [{name: second, image: j}]}}}"},
	{"MERGE", deployments + "/d/status", "{spec: {replicas: 7}, status: {replicas: 2}}"},
	{"MERGE", deployments + "/d/scale", "spec: {replicas: 3}"},
	{
		"APPLY",
		deployments + "/d/scale?fieldManager=scaler&force=true",
		"{apiVersion: autoscaling/v1, kind: Scale, metadata: {name: d}, spec: {replicas: 4}}",
	},
	{"APPLY", deployments + "/d?fieldManager=rival", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {replicas: 5}}"},
	{"GET", deployments + "/d", ""},

	post(
		"/api/v1/namespaces/default/events",
		"v1",
		"Event",
		"e",
		"involvedObject: {namespace: default, kind: Pod, name: p}, reason: R, message: m, type: Normal",
	),
	{"GET", "/apis/events.k8s.io/v1/namespaces/default/events?fieldSelector=regarding.name%3Dp", ""},
	post("/api/v1/nodes", "v1", "Node", "node", "status: {capacity: {cpu: '1'}}"),
}

var patchTypes = map[string]types.PatchType{
	"MERGE":     types.MergePatchType,
	"STRATEGIC": types.StrategicMergePatchType,
	"APPLY":     types.ApplyPatchType,
}

// volatile is what no two servers share, and what Kubernetes has changed since 1.34.
var volatile = regexp.MustCompile(`"(uid|resourceVersion|\w*[tT]ime|\w+Timestamp)":"[^"]*"|,"observedGeneration":\d+`)

func answer(t *testing.T, config *rest.Config, c call) string {
	t.Helper()
	restClient := kubernetes.NewForConfigOrDie(config).Discovery().RESTClient()
	request := restClient.Verb(c.verb).SetHeader("Content-Type", runtime.ContentTypeJSON)
	if patchType, isPatch := patchTypes[c.verb]; isPatch {
		request = restClient.Patch(patchType)
	}
	if c.body != "" {
		request.Body(testenv.Must(yaml.YAMLToJSON([]byte(c.body)))(t))
	}
	var code int
	body, _ := request.RequestURI(c.path).MaxRetries(0).Do(t.Context()).StatusCode(&code).Raw() // an error is in the body
	require.NotZero(t, code)

	var content map[string]any
	require.NoError(t, json.Unmarshal(body, &content), "%s", body)
	items, _ := content["items"].([]any)
	for _, item := range append(items, content) {
		unstructured.RemoveNestedField(item.(map[string]any), "metadata", "managedFields")
	}
	return fmt.Sprint(code, " ", volatile.ReplaceAllString(string(testenv.Must(json.Marshal(content))(t)), ""))
}

func TestBuiltinKindsAnswerAsOnTheServer(t *testing.T) {
	server, fake := testplane.StartReal(t).Config, fakecluster.Start(t, fakecluster.Options{}).Config()
	for _, c := range builtinCalls {
		assert.Equal(t, answer(t, server, c), answer(t, fake, c), "%+v", c)
	}
}
