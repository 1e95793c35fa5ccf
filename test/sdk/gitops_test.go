package sdk

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// fluxCheck is an entry of healthCheckExprs.
type fluxCheck struct{ Kind, InProgress, Failed, Current string }

// verdict goes as Flux does: the object's top-level fields are the variables, and the first expression that holds decides.
func (c fluxCheck) verdict(t *testing.T, object map[string]any) string {
	environment := testenv.Must(cel.NewEnv(cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true)))(t)
	for _, step := range [][2]string{{"InProgress", c.InProgress}, {"Failed", c.Failed}, {"Current", c.Current}} {
		parsed, issues := environment.Parse(step[1])
		require.NoError(t, issues.Err())
		result, _, err := testenv.Must(environment.Program(parsed))(t).Eval(object)
		require.NoError(t, err, "%s of %s", step[0], object)
		if result.Value() == true {
			return step[0]
		}
	}
	return "InProgress"
}

func TestFluxsHealthChecks(t *testing.T) {
	var kustomization struct {
		Spec struct{ HealthCheckExprs []fluxCheck }
	}
	require.NoError(t, yaml.Unmarshal(testenv.Must(os.ReadFile("../../examples/gitops/flux-health.yaml"))(t), &kustomization))
	checks := kustomization.Spec.HealthCheckExprs
	pool, instance, order := checks[0], checks[1], checks[2]
	const ready, failedJob = `{type: Ready, status: "True", observedGeneration: 2}`, "provisioningJobs: [{type: provision, state: Failed}"
	for _, c := range []struct {
		check              fluxCheck
		spec, status, want string
	}{
		{pool, "", "observedGeneration: 0", "InProgress"},
		{pool, "", `conditions: [{type: Ready, status: "False", observedGeneration: 1}]`, "InProgress"},
		{pool, "", `conditions: [{type: Ready, status: "False", observedGeneration: 2}]`, "Failed"},
		{pool, "", "conditions: [" + ready + ", {type: MachineConfigInEffect, reason: ConfigNotDelivered}]", "Failed"},
		{pool, "", "outdatedNodes: 1, conditions: [" + ready + "]", "InProgress"},
		{pool, "replicas: 2", "nodes: 1, conditions: [" + ready + "]", "InProgress"},
		{pool, "replicas: 2", "nodes: 2, conditions: [" + ready + "]", "Current"},
		{instance, "templateID: t", "", "InProgress"},
		{instance, "templateID: t", "phase: Progressing, " + failedJob + "]", "Failed"},
		{instance, "templateID: t", "phase: Ready, " + failedJob + ", {type: provision, state: Pending}]", "InProgress"},
		{instance, "templateID: t", "phase: Ready, " + failedJob + ", {type: provision, state: Succeeded}]", "Current"},
		{instance, "templateID: noop", "phase: Ready, " + failedJob + "]", "Current"},
		{order, "", "state: Running, observedGeneration: 1", "InProgress"},
		{order, "", "state: Blocked", "Failed"},
		{order, "", `state: Running, conditions: [{type: Held, status: "True"}]`, "Failed"},
		{order, "", "state: Stopped, observedGeneration: 2", "Current"},
	} {
		object := testenv.Decode[unstructured.Unstructured](t, fmt.Sprintf("{kind: %s, metadata: {generation: 2}, spec: {%s}, status: {%s}}", c.check.Kind, c.spec, c.status))
		assert.Equal(t, c.want, c.check.verdict(t, object.Object), "%s", object.Object)
	}
}

func TestThePodMonitorFindsEachControllersMetrics(t *testing.T) {
	monitor := testenv.Read[struct {
		Spec struct {
			Selector            *metav1.LabelSelector `json:"selector"`
			PodMetricsEndpoints []struct {
				Port string `json:"port"`
			} `json:"podMetricsEndpoints"`
			NamespaceSelector struct {
				Any bool `json:"any"`
			} `json:"namespaceSelector"`
		} `json:"spec"`
		metav1.PartialObjectMetadata `json:",inline"`
	}](t, "../../examples/gitops/pod-monitor.yaml").Spec
	selector := testenv.Must(metav1.LabelSelectorAsSelector(monitor.Selector))(t)
	for _, controller := range []string{"nodepool", "baremetal"} {
		documents := testenv.Must(manifest.ReadPaths(nil, "../../examples/"+controller+"/deploy.yaml"))(t)
		i := slices.IndexFunc(documents, func(document manifest.Document) bool { return document.Object.GetKind() == "Deployment" })
		pod := testenv.Must(convert.To[appsv1.Deployment](documents[i].Object))(t).Spec.Template
		require.True(t, selector.Matches(labels.Set(pod.Labels)), controller)
		container := pod.Spec.Containers[0]
		require.Equal(t, monitor.PodMetricsEndpoints[0].Port, container.Ports[0].Name)
		require.Contains(t, container.Args, fmt.Sprint("--health-address=:", container.Ports[0].ContainerPort))
	}
}
