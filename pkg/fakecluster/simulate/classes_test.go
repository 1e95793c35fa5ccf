package simulate_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	karpenterv1 "github.com/ironpool-dev/ironpool/api/karpenter/v1"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	pools "github.com/ironpool-dev/ironpool/pkg/nodepool"
)

// cloud is a fake cluster with Karpenter. It has one pool of one node, on the class "default".
type cloud struct {
	*testing.T
	classes dynamic.ResourceInterface
	config  *rest.Config
}

func withCloud(t *testing.T, class runtime.Object, options simulate.KarpenterOptions, test func(cloud)) {
	definitions := simulate.KarpenterCRDs()
	definitions[0] = testenv.EC2NodeClassCRD(t)
	cluster := fakecluster.Start(t, fakecluster.Options{CRDs: definitions, Objects: []runtime.Object{class}, GarbageCollection: true})
	testenv.Background(t, func(ctx context.Context) error { return simulate.RunKarpenter(ctx, cluster.Config(), options) })

	pool := fixture.Pool("general")
	pool.Spec.Replicas = new(int64(1))
	pool.Spec.Disruption.Budgets = []karpenterv1beta1.Budget{{Nodes: "0"}}
	kind := class.GetObjectKind().GroupVersionKind()
	pool.Spec.Template.Spec.NodeClassRef = karpenterv1beta1.NodeClassReference{Group: kind.Group, Kind: kind.Kind, Name: "default"}
	nodePool := testenv.Must(karpenter.ToNodePool(pool, karpenter.Machine{}))(t)
	testenv.Must(testenv.Must(karpenter.NewForConfig(cluster.Config()))(t).NodePools().Create(t.Context(), nodePool, metav1.CreateOptions{}))(t)
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	test(cloud{T: t, classes: dynamic.NewForConfigOrDie(cluster.Config()).Resource(resource), config: cluster.Config()})
}

func (c cloud) awaitOS(want string) {
	testenv.Eventually(c, func() error {
		nodes := testenv.Must(kubernetes.NewForConfigOrDie(c.config).CoreV1().Nodes().List(c.Context(), metav1.ListOptions{}))(c).Items
		if len(nodes) == 0 {
			return errors.New("there is no node")
		}
		return testenv.Want(nodes[0].Status.NodeInfo.OSImage, want)
	})
}

// driftsBy edits the class's spec, and waits until the claim is drifted for that reason. "" is for no drift.
func (c cloud) driftsBy(spec, reason string) {
	c.Helper()
	testenv.Must(c.classes.Patch(c.Context(), "default", types.MergePatchType, []byte(`{"spec":`+spec+`}`), metav1.PatchOptions{}))(c)
	claims := testenv.Must(karpenter.NewForConfig(c.config))(c).NodeClaims()
	testenv.Eventually(c, func() error {
		claim := testenv.Must(claims.List(c.Context(), metav1.ListOptions{}))(c).Items[0]
		if drifted := claim.StatusConditions().Get("Drifted"); drifted.IsTrue() {
			return testenv.Want(drifted.Reason, reason)
		}
		return testenv.Want("", reason)
	})
}

func TestTheProviderBootsAUsersImageAndDriftsByItsRules(t *testing.T) {
	t.Parallel()
	class := testenv.Decode[unstructured.Unstructured](t, `{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: default},
		spec: {amiFamily: Custom, role: worker, amiSelectorTerms: [{id: ami-0a1}], blockDeviceMappings: [{deviceName: a}, {deviceName: b}],
		subnetSelectorTerms: [{id: subnet-1}], securityGroupSelectorTerms: [{id: sg-1}]}}`)
	images := map[string]simulate.Image{"ami-0a1": {Stream: "rhel-10"}, "ami-0b2": {Stream: "rhel-9"}}
	withCloud(t, class, simulate.KarpenterOptions{Images: images}, func(c cloud) {
		c.awaitOS(simulate.OSImageRHEL10)
		// Each rule comes before the last, so its reason takes over. Undoing them all ends the drift.
		c.driftsBy(`{"subnetSelectorTerms":[{"id":"subnet-2"}]}`, "SubnetDrift")
		c.driftsBy(`{"securityGroupSelectorTerms":[{"id":"sg-1"},{"id":"sg-2"}]}`, "SecurityGroupDrift")
		c.driftsBy(`{"amiSelectorTerms":[{"id":"ami-0b2"}]}`, "AMIDrift")
		c.driftsBy(`{"detailedMonitoring":true}`, "NodeClassDrift")
		c.driftsBy(`{"detailedMonitoring":null,"amiSelectorTerms":[{"id":"ami-0a1"}],"securityGroupSelectorTerms":[{"id":"sg-1"}],
			"subnetSelectorTerms":[{"id":"subnet-2"},{"id":"subnet-1"}],"blockDeviceMappings":[{"deviceName":"b"},{"deviceName":"a"}]}`, "")
	})
}

func TestAHostedClassIsRenderedAndGetsNodes(t *testing.T) {
	t.Parallel()
	class := testenv.Decode[unstructured.Unstructured](t, `{apiVersion: karpenter.hypershift.openshift.io/v1, kind: OpenshiftEC2NodeClass,
		metadata: {name: default}, spec: {subnetSelectorTerms: [{id: subnet-0123456789abcdef0}]}}`)
	withCloud(t, class, simulate.KarpenterOptions{}, func(c cloud) {
		c.awaitOS(simulate.OSImageRHEL9)
		testenv.Eventually(t, func() error {
			stored := testenv.Must(convert.To[karpenterv1.OpenshiftEC2NodeClass](testenv.Must(c.classes.Get(t.Context(), "default", metav1.GetOptions{}))(t)))(t)
			return testenv.Want(pools.IsClassReady(stored) && stored.Status.Subnets[0].ID == "subnet-0123456789abcdef0", true)
		})
		c.driftsBy(`{"blockDeviceMappings":[{"deviceName":"/dev/xvda","ebs":{"volumeSizeGiB":200,"volumeType":"GP3"}}]}`, "NodeClassDrift")
		c.driftsBy(`{"blockDeviceMappings":null}`, "")
		c.driftsBy(`{"kubelet":{"maxPods":100}}`, "NodeClassDrift")
	})
}

func TestTheProvidersOwnTypeCanBeRegisteredBeside(t *testing.T) {
	require.False(t, scheme.Scheme.IsGroupRegistered("karpenter.k8s.aws"))
}

func TestAnImageOfAnUnknownStreamIsRefused(t *testing.T) {
	cluster := fakecluster.Start(t, fakecluster.Options{CRDs: simulate.KarpenterCRDs()})
	options := simulate.KarpenterOptions{Images: map[string]simulate.Image{"ami-1": {Stream: "rhel9"}}}
	require.ErrorContains(t, simulate.RunKarpenter(t.Context(), cluster.Config(), options), `image "ami-1": the stream "rhel9" is not simulated`)
}
