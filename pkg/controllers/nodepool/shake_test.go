//go:build !realserver

package nodepool

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/scenarios"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/shake"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

func applying(manifest string) shake.Step {
	return func(ctx context.Context, config *rest.Config) error { return scenarios.Apply(ctx, config, manifest) }
}

func shakenPool(name, annotations, spec string) string {
	return fmt.Sprintf(`{apiVersion: karpenter.hypershift.openshift.io/v1beta1, kind: OpenshiftNodePool, metadata: {name: %s, annotations: {%s}},
		spec: {%s template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}}}
---
`, name, annotations, spec)
}

// lifeOfPools has a new pool, an adoption and a name conflict, then an edit, and then their deletion.
func lifeOfPools(t *testing.T) shake.Scenario {
	const nodePool = `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s},
		spec: {template: {spec: {requirements: [], nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}}}`
	const tuning = `{apiVersion: v1, kind: ConfigMap, metadata: {name: tuning, namespace: ironpool},
		data: {config: "{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig}"}}`
	seeds := []runtime.Object{simulate.NodeClass("default", "rhel-9")}
	for _, manifest := range []string{fmt.Sprintf(nodePool, "adopted"), fmt.Sprintf(nodePool, "foreign"), tuning} {
		seeds = append(seeds, testenv.Decode[unstructured.Unstructured](t, manifest))
	}
	return shake.Scenario{
		Cluster: fakecluster.Options{
			CRDs: simulate.KarpenterCRDs(), Objects: seeds, ObjectPaths: []string{"../../../examples/nodepool/deploy.yaml"},
			GarbageCollection: true,
		},
		User: "system:serviceaccount:ironpool:ironpool-nodepool",
		Controller: func(ctx context.Context, config *rest.Config) error {
			return Run(ctx, config, Options{Namespace: "ironpool", Release: "5.0.1"})
		},
		Steps: []shake.Step{
			applying(shakenPool("new", "", "") + shakenPool("adopted", karpenterv1beta1.AnnotationAdopt+`: "true"`, "") + shakenPool("foreign", "", "")),
			applying(shakenPool("new", "", "config: [{name: tuning}],")),
			func(ctx context.Context, config *rest.Config) error {
				pools := versioned.NewForConfigOrDie(config).KarpenterV1beta1().OpenshiftNodePools()
				return pools.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
			},
		},
	}
}

func TestShaken(t *testing.T) {
	t.Parallel()
	shake.Test(t, lifeOfPools(t))
}

func TestTheRoleHasWhatIsNeeded(t *testing.T) {
	t.Parallel()
	denied, unused := scenarios.RightsOf(t, lifeOfPools(t))
	require.Empty(t, denied)
	// These are for what the scenario lacks: claims, a cluster with no CRD, OpenShift's own kinds and its check of owners,
	// an Event that repeats, and a policy that is changed or turned off.
	rare := regexp.MustCompile(`(patch|delete) nodeclaims|create customresourcedefinitions|config.openshift.io|/finalizers|patch events|(get|update|delete) validatingadmission`)
	require.Empty(t, slices.DeleteFunc(unused, rare.MatchString))
}
