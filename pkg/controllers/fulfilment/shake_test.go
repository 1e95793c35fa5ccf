//go:build !realserver

package fulfilment

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	fulfillmentclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/fulfillment/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/testing/scenarios"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/shake"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// lifeOfAnOrder has one cluster as the front and as the hub, so that the hub's writes are disturbed too.
func lifeOfAnOrder(t *testing.T) shake.Scenario {
	const record = `{apiVersion: v1, kind: Secret, metadata: {name: east, namespace: ironpool, labels: {fulfillment.ironpool.dev/hub: "true"}},
		stringData: {namespace: hosts, kubeconfig: "current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: 'http://hub.invalid'}}]"}}`
	const binding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: front, namespace: hosts},
		roleRef: {kind: Role, name: ironpool-baremetal}, subjects: [{kind: ServiceAccount, name: ironpool-baremetal, namespace: ironpool}]}`
	seeds := []runtime.Object{testenv.Decode[unstructured.Unstructured](t, record), testenv.Decode[unstructured.Unstructured](t, binding)}
	for _, document := range testenv.Must(manifest.ReadPaths(nil, "../../../examples/baremetal/deploy.yaml", "../../../examples/baremetal/hub.yaml"))(t) {
		if document.Object.GetKind() != "CustomResourceDefinition" {
			seeds = append(seeds, document.Object)
		}
	}
	sample := testenv.Must(os.ReadFile("../../../examples/baremetal/sample.yaml"))(t)

	orders := func(config *rest.Config) fulfillmentclient.OrderInterface {
		return versioned.NewForConfigOrDie(config).FulfillmentV1alpha1().Orders("ironpool")
	}
	edit := func(spec string) shake.Step {
		return func(ctx context.Context, config *rest.Config) error {
			_, err := orders(config).Patch(ctx, "database", types.MergePatchType, []byte(`{"spec":`+spec+`}`), metav1.PatchOptions{})
			return err
		}
	}
	var hub *simulate.Hub
	return shake.Scenario{
		Cluster: fakecluster.Options{Objects: seeds, GarbageCollection: true},
		User:    "system:serviceaccount:ironpool:ironpool-baremetal",
		Controller: func(ctx context.Context, config *rest.Config) error {
			own, err := rest.TransportFor(config)
			if err != nil {
				return err
			}
			return Run(ctx, config, Options{Namespace: "ironpool", WrapHubTransport: func(http.RoundTripper) http.RoundTripper { return own }})
		},
		Setup: func(_ context.Context, config *rest.Config) (err error) {
			hub, err = simulate.NewHub(config, simulate.HubOptions{})
			return err
		},
		Beside: []shake.Step{func(ctx context.Context, _ *rest.Config) error { return hub.Run(ctx) }},
		Steps: []shake.Step{
			func(ctx context.Context, config *rest.Config) error {
				return scenarios.Apply(ctx, config, string(sample))
			},
			edit(`{"restartTrigger":1}`),
			func(ctx context.Context, config *rest.Config) error {
				return orders(config).Delete(ctx, "database", metav1.DeleteOptions{})
			},
		},
		Check: func(ctx context.Context, config *rest.Config) error {
			instances, err := versioned.NewForConfigOrDie(config).OsacV1alpha1().BareMetalInstances("hosts").List(ctx, metav1.ListOptions{})
			if err != nil {
				return err
			}
			for _, instance := range instances.Items {
				if host := hub.Host(instance.UID); host.Provisions != 1 || int64(host.Reboots) != instance.Spec.RestartTrigger {
					return fmt.Errorf("the host was provisioned %d times and rebooted %d times", host.Provisions, host.Reboots)
				}
			}
			return nil
		},
	}
}

func TestShaken(t *testing.T) {
	t.Parallel()
	shake.Test(t, lifeOfAnOrder(t))
}

func TestTheRolesHaveWhatIsNeeded(t *testing.T) {
	t.Parallel()
	denied, unused := scenarios.RightsOf(t, lifeOfAnOrder(t))
	require.Empty(t, denied)
	// Events are for what goes wrong, and a Secret is read past the cache only when it seems to be missing.
	rare := regexp.MustCompile(`^Role ironpool/.* (events|get secrets)$`)
	require.Empty(t, slices.DeleteFunc(unused, rare.MatchString))
}
