package fakecluster_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func testWebhooks() http.Handler {
	mux := http.NewServeMux()
	handle := func(path string, answer func(admission.Request, *unstructured.Unstructured) admission.Response) {
		mux.Handle(path, &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
			object := &unstructured.Unstructured{}
			if err := object.UnmarshalJSON(request.Object.Raw); err != nil {
				return admission.Errored(http.StatusBadRequest, err)
			}
			return answer(request, object)
		})})
	}
	for _, letter := range []string{"a", "b"} {
		handle("/"+letter, func(request admission.Request, object *unstructured.Unstructured) admission.Response {
			object.SetAnnotations(map[string]string{"trail": object.GetAnnotations()["trail"] + letter})
			mutated, _ := object.MarshalJSON() // It was just decoded.
			return admission.PatchResponseFromRaw(request.Object.Raw, mutated)
		})
	}
	handle("/deny", func(request admission.Request, _ *unstructured.Unstructured) admission.Response {
		return admission.Denied(fmt.Sprint("no, dry run ", *request.DryRun)).WithWarnings("think again")
	})
	mux.HandleFunc("/slow", func(http.ResponseWriter, *http.Request) { time.Sleep(2 * time.Second) })
	mux.HandleFunc("/convert", convertCores)
	return mux
}

// convertCores renames spec.cpus of v1 to spec.cores of v2, and back.
func convertCores(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	utilruntime.Must(json.NewDecoder(r.Body).Decode(&review))
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, sent := range review.Request.Objects {
		object := &unstructured.Unstructured{}
		utilruntime.Must(object.UnmarshalJSON(sent.Raw))
		object.SetAPIVersion(review.Request.DesiredAPIVersion)
		if spec, has := object.Object["spec"].(map[string]any); has {
			object.Object["spec"] = map[string]any{"cpus": spec["cores"], "cores": spec["cpus"]}
			maps.DeleteFunc(object.Object["spec"].(map[string]any), func(_ string, value any) bool { return value == nil })
		}
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: object})
	}
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	utilruntime.Must(json.NewEncoder(w).Encode(review))
}

const (
	mutators    = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
	validators  = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
	definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
)

func machines(conversion string) string {
	version := func(name, field string, isStored bool) string {
		return fmt.Sprintf(`{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s: {type: integer}}}}}}}`, name, isStored, field)
	}
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: machines.example.test},
		spec: {group: example.test, scope: Cluster, names: {kind: Machine, plural: machines}, %s versions: [%s, %s]}}`, conversion, version("v1", "cpus", true), version("v2", "cores", false))
}

// webhookScript takes a function that gives the clientConfig of a path.
func webhookScript(at func(path string) string) []line {
	hook := func(name, path, more string) string {
		return fmt.Sprintf(`{name: %s.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: %s, %s rules: [
			{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE], scope: Namespaced},
			{apiGroups: [example.test], apiVersions: [v2], resources: [machines], operations: [UPDATE]}]}`, name, at(path), more)
	}
	configuration := func(kind string, hooks ...string) string {
		return fmt.Sprintf("{apiVersion: admissionregistration.k8s.io/v1, kind: %s, metadata: {name: test}, webhooks: [%s]}", kind, strings.Join(hooks, ", "))
	}
	labelled := func(label string) string { return "objectSelector: {matchLabels: {try: " + label + "}}," }
	return []line{
		{"", "POST", definitions, machines("conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: " + at("/convert") + "}},"), `201 \[\]`},
		{"", "POST", mutators, configuration("MutatingWebhookConfiguration", hook("a", "/a", "reinvocationPolicy: IfNeeded,"), hook("b", "/b", "")), `201 \[\]`},
		{"", "POST", validators, configuration("ValidatingWebhookConfiguration",
			hook("object", "/deny", labelled("deny")),
			hook("namespace", "/deny", `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-public}},
				matchConditions: [{name: namespaced, expression: "has(object.metadata.namespace)"}],`),
			hook("condition", "/deny", `matchConditions: [{name: named, expression: "object.metadata.name == 'banned'"}],`),
			hook("closed", "/missing", labelled("closed")),
			hook("open", "/missing", labelled("open")+"failurePolicy: Ignore,"),
			hook("slow", "/slow", labelled("slow")+"timeoutSeconds: 1,")), "201"},

		{"", "POST", configMaps, yamlConfigMap("plain", ""), `201.*"trail":"aba"`},
		{"", "APPLY", configMaps + "/plain?fieldManager=me", yamlConfigMap("plain", "labels: {a: b}"), `200.*"trail":"abaaba"`},
		{"", "POST", configMaps, yamlConfigMap("a", "labels: {try: deny}"), `403.*think again.*object.example.test.. denied the request: no, dry run false`},
		{"", "POST", configMaps + dryRun, yamlConfigMap("banned", ""), `403.*condition.example.test.*dry run true`},
		{"", "POST", "/api/v1/namespaces/kube-public/configmaps", yamlConfigMap("a", ""), `403.*namespace.example.test`},
		{"", "POST", configMaps, yamlConfigMap("a", "labels: {try: closed}"), `500.*failed calling webhook`},
		{"", "POST", configMaps, yamlConfigMap("a", "labels: {try: slow}"), `500.*deadline exceeded`},
		{"", "POST", configMaps, yamlConfigMap("a", "labels: {try: open}"), `201`},

		{"", "POST", "/apis/example.test/v2/machines", "{apiVersion: example.test/v2, kind: Machine, metadata: {name: m}, spec: {cores: 4}}", `201.*"cores":4`},
		{"", "GET", "/apis/example.test/v1/machines", "", `200.*"spec":{"cpus":4}`},
		{"", "MERGE", "/apis/example.test/v1/machines/m", "spec: {cpus: 8}", `200.*"trail":"aba".*"spec":{"cpus":8}`},
		{"", "GET", "/apis/example.test/v2/machines/m", "", `200.*"spec":{"cores":8}`},
	}
}

func TestWebhooksAtAURL(t *testing.T) {
	server := httptest.NewTLSServer(testWebhooks())
	t.Cleanup(server.Close)
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	onBoth(t, func(t *testing.T, config *rest.Config) {
		play(t, config, webhookScript(func(path string) string { return fmt.Sprintf("{url: %q, caBundle: %s}", server.URL+path, authority) }))
	})
}

func TestWebhooksThroughAHandlerInABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, start := fakecluster.Start(t, fakecluster.Options{WebhookHandler: testWebhooks()}), time.Now()
		play(t, cluster.Config(), webhookScript(func(path string) string { return "{service: {namespace: system, name: hooks, path: " + path + "}}" }))
		time.Sleep(time.Second) // The slow handler is still asleep.
		require.Less(t, time.Since(start), time.Minute, "a logged error must not sleep until the real date")
	})
}

func TestAKubebuilderProjectLoadsAsItIs(t *testing.T) {
	options := fakecluster.Options{ObjectPaths: []string{"testdata/kubebuilder/rbac", "testdata/kubebuilder/webhook"}}
	play(t, fakecluster.Start(t, options).Config(), []line{
		{"", "POST", configMaps, yamlConfigMap("a", ""), "500.*no endpoints available.*Options.WebhookHandler"},
	})
	options.WebhookHandler = testWebhooks()
	play(t, fakecluster.Start(t, options).Config(), []line{
		{"", "POST", configMaps, yamlConfigMap("a", ""), "403.*denied the request"},
		{"system:serviceaccount:system:controller-manager", "GET", "/apis/coordination.k8s.io/v1/namespaces/system/leases", "", "200"},
	})
}

func TestAKustomizationsPatchGivesACRDItsConversionWebhook(t *testing.T) {
	play(t, fakecluster.Start(t, fakecluster.Options{CRDPaths: []string{"testdata/kubebuilder/crd"}, WebhookHandler: testWebhooks()}).Config(), []line{
		{"", "POST", "/apis/example.test/v2/machines", "{apiVersion: example.test/v2, kind: Machine, metadata: {name: m}, spec: {cores: 4}}", "201"},
		{"", "GET", "/apis/example.test/v1/machines/m", "", `200.*"spec":{"cpus":4}`},
	})
}

func TestWhatIsNotActedOnIsSaid(t *testing.T) {
	play(t, fakecluster.Start(t, fakecluster.Options{}).Config(), []line{
		{"", "POST", "/apis/apiregistration.k8s.io/v1/apiservices", `{metadata: {name: v1.a.test},
			spec: {group: a.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: a, name: a}}}`, "201.*will send no request"},
		{"", "POST", definitions, machines(""), "201.*different schemas and no conversion webhook"},
	})
}

func TestAMutatingWebhookSeesWhatTheServerHasAdded(t *testing.T) {
	var seen []string
	handler := &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		seen = append(seen, string(request.Object.Raw))
		return admission.Allowed("")
	})}
	play(t, fakecluster.Start(t, fakecluster.Options{WebhookHandler: handler}).Config(), []line{
		{"", "POST", mutators, `{metadata: {name: a}, webhooks: [{name: a.example.test, admissionReviewVersions: [v1], sideEffects: None,
			clientConfig: {url: "https://hooks.invalid"}, rules: [{apiGroups: [""], apiVersions: [v1], resources: ["*"], operations: [CREATE]}]}]}`, "201"},
		{"", "POST", "/api/v1/namespaces/default/secrets", "{metadata: {name: a}, stringData: {a: b}}", "201"},
		{"", "POST", "/api/v1/namespaces/default/pods", "{metadata: {name: a}, spec: {containers: [{name: a, image: a}]}}", "201"},
	})
	require.Regexp(t, `"data":{"a":"Yg=="}.*node.kubernetes.io/unreachable`, strings.Join(seen, " "))
}
