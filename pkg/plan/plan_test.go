//go:build realserver

package plan_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/internal/marks"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/plan"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

type pool = karpenterv1beta1.OpenshiftNodePool

func requiring(key string, operator karpenterv1beta1.Operator, values ...string) func(*pool) {
	return func(p *pool) {
		p.Spec.Template.Spec.Requirements = append(
			p.Spec.Template.Spec.Requirements,
			karpenterv1beta1.Requirement{Key: key, Operator: operator, Values: values},
		)
	}
}

var stories = flag.Int("stories", 32, "how many random pools to plan")

// disruptive are edits that begin a rollout or a move, where the class lets them.
var disruptive = []func(*pool){
	func(p *pool) { p.Spec.Template.Metadata.Labels = map[string]string{"team": "red"} },
	func(p *pool) { p.Spec.OSImageStream.Name = "rhel-10" },
	func(p *pool) { p.Spec.OSImageStream.Name = "rhel-10" },
	func(p *pool) { p.Spec.Config = []karpenterv1beta1.ConfigMapReference{{Name: "tuning"}} },
}

// edits has some that replace every node, some that replace none, and some for which that depends on the node.
var edits = []func(*pool){
	func(p *pool) { p.Spec.Template.Metadata.Labels = map[string]string{"team": "blue"} },
	func(p *pool) { p.Spec.Template.Spec.ExpireAfter = "24h" },
	func(p *pool) { p.Spec.Template.Spec.ExpireAfter = "43200m" }, // the default, respelled
	func(p *pool) { p.Spec.Config = []karpenterv1beta1.ConfigMapReference{{Name: "tuning"}} },
	func(p *pool) { p.Spec.OSImageStream.Name = "rhel-10" },
	func(p *pool) { p.Spec.OSImageStream.Name = "rhel-9" },
	func(p *pool) { p.Spec.OSImageStream.Name = "" },
	func(p *pool) { p.Labels = map[string]string{"a": "b"} },
	func(p *pool) { p.Spec.Disruption.ConsolidateAfter = "1h" },
	func(p *pool) { *p.Spec.Replicas++ },
	requiring(corev1.LabelArchStable, karpenterv1beta1.OperatorIn, "amd64"),
	requiring(corev1.LabelTopologyZone, karpenterv1beta1.OperatorNotIn, "test-zone-a"),
	requiring(corev1.LabelTopologyZone, karpenterv1beta1.OperatorNotIn, "test-zone-b", "test-zone-c"),
}

// story is what happens to one pool. The plan is made before its last step.
type story struct {
	adopted bool
	// first is the pool as it starts. midway has an edit that a budget of 0 holds up, and one more node, or is nil.
	first, midway, last *pool
}

func newStory(seed int) story {
	random, name := rand.New(rand.NewPCG(uint64(seed), 0)), fmt.Sprint("p", seed)
	hosted := controlplane.EC2Pool(name, "plain", 2)
	class := &hosted.Spec.Template.Spec.NodeClassRef
	class.Group, class.Kind = karpenterv1beta1.GroupName, karpenterv1beta1.KindOpenshiftEC2NodeClass
	// Only the machines of the first kind of class read a label of ours.
	kinds := []*pool{controlplane.StaticPool(name, 2), controlplane.EC2Pool(name, "base", 2), controlplane.EC2Pool(name, "plain", 2), hosted}

	s := story{adopted: random.IntN(2) == 0, first: kinds[seed%len(kinds)]}
	s.first.Spec.OSImageStream.Name = "rhel-9"
	s.first.Annotations = map[string]string{karpenterv1beta1.AnnotationAdopt: "true"}
	s.last = s.first.DeepCopy()
	if random.IntN(3) > 0 {
		s.midway = s.first.DeepCopy()
		disruptive[random.IntN(len(disruptive))](s.midway)
		s.midway.Spec.Replicas = new(int64(3))
		if isUndone := random.IntN(3) > 0; !isUndone {
			s.last = s.midway.DeepCopy()
		}
		s.last.Spec.Replicas = new(int64(3))
		s.midway.Spec.Disruption.Budgets[0].Nodes = "0"
	}
	for range random.IntN(3) {
		edits[random.IntN(len(edits))](s.last)
	}
	return s
}

func TestPlanPredictsWhichNodesKarpenterReplaces(t *testing.T) {
	t.Parallel()
	plane, ctx := onOpenShift(t), testenv.Context(t)
	require.NoError(t, plane.Apply(ctx, controlplane.BaseClass("base")+"\n---"+controlplane.PlainClass("plain", simulate.AMI("rhel-9", "amd64", 1))))
	require.NoError(t, plane.Apply(ctx, `{apiVersion: v1, kind: ConfigMap, metadata: {name: tuning, namespace: default},
		data: {config: "{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig}"}}`))

	var first, midway, last []*unstructured.Unstructured
	for seed := range *stories {
		s := newStory(seed)
		if s.adopted {
			runAsNodePool(t, plane, s.first)
		}
		first = append(first, testenv.Must(convert.Unstructured(s.first))(t))
		midway = append(midway, testenv.Must(convert.Unstructured(cmp.Or(s.midway, s.first)))(t))
		last = append(last, testenv.Must(convert.Unstructured(s.last))(t))
	}
	awaitNodes(t, plane)
	settle(t, plane, first)
	old := settle(t, plane, midway)

	predicted := predict(t, plane, last)
	require.Equal(t, sets.List(old.Difference(settle(t, plane, last))), sets.List(predicted))
	require.InDelta(t, old.Len()/2, predicted.Len(), float64(old.Len()/2-4), "both outcomes must be common")
}

// runAsNodePool creates the NodePool that a pool is to adopt.
func runAsNodePool(t *testing.T, plane *controlplane.Plane, p *pool) {
	nodePool := testenv.Must(karpenter.ToNodePool(p, karpenter.Machine{}))(t)
	nodePool.Spec.Template.Labels = nil
	testenv.Must(testenv.Must(karpenter.NewForConfig(plane.Config))(t).NodePools().Create(t.Context(), nodePool, metav1.CreateOptions{}))(t)
}

// awaitNodes returns the names of the claims, once every NodePool has its replicas and Karpenter has nothing left that it may do.
func awaitNodes(t *testing.T, plane *controlplane.Plane) (names sets.Set[string]) {
	t.Helper()
	client := testenv.Must(karpenter.NewForConfig(plane.Config))(t)
	testenv.Eventually(t, func() error {
		time.Sleep(250 * time.Millisecond) // The lists are long, and would starve the server.
		names = sets.New[string]()
		byPool := map[string][]karpv1.NodeClaim{}
		for _, claim := range testenv.Must(client.NodeClaims().List(t.Context(), metav1.ListOptions{}))(t).Items {
			names.Insert(claim.Name)
			byPool[claim.Labels[karpv1.NodePoolLabelKey]] = append(byPool[claim.Labels[karpv1.NodePoolLabelKey]], claim)
		}
		for _, nodePool := range testenv.Must(client.NodePools().List(t.Context(), metav1.ListOptions{}))(t).Items {
			if err := isAtRest(&nodePool, byPool[nodePool.Name]); err != nil {
				return fmt.Errorf("NodePool %s: %w", nodePool.Name, err)
			}
		}
		return nil
	})
	return names
}

func isAtRest(nodePool *karpv1.NodePool, claims []karpv1.NodeClaim) error {
	isHeldUp := nodePool.Spec.Disruption.Budgets[0].Nodes == "0"
	for _, claim := range claims {
		differs := claim.Annotations[karpv1.NodePoolHashAnnotationKey] != nodePool.Hash() || !marks.MeetsRequirements(nodePool)(&claim)
		if claim.DeletionTimestamp != nil || !claim.StatusConditions().IsTrue(karpv1.ConditionTypeInitialized) {
			return fmt.Errorf("claim %s is not up", claim.Name)
		}
		if drifted := marks.Drifted(&claim); (differs && !drifted) || (drifted && !isHeldUp) {
			return fmt.Errorf("claim %s is outdated", claim.Name)
		}
	}
	return testenv.Want(int64(len(claims)), *nodePool.Spec.Replicas)
}

var asTest = metav1.ApplyOptions{FieldManager: "test", Force: true}

// settle applies objects, and returns the names of the claims once every pool is ready and at rest.
func settle(t *testing.T, plane *controlplane.Plane, objects []*unstructured.Unstructured) sets.Set[string] {
	t.Helper()
	ctx, applier := testenv.Context(t), testenv.Must(ssa.NewForConfig(plane.Config))(t)
	for _, object := range objects {
		testenv.Must(applier.ApplyObject(ctx, object, asTest))(t)
	}
	pools := versioned.NewForConfigOrDie(plane.Config).KarpenterV1beta1().OpenshiftNodePools()
	for _, p := range testenv.Must(pools.List(ctx, metav1.ListOptions{}))(t).Items {
		testenv.Must(nodepool.WaitReady(ctx, pools, p.Name))(t)
	}
	return awaitNodes(t, plane)
}

// predict returns the names of the claims that the plan says are replaced.
func predict(t *testing.T, plane *controlplane.Plane, objects []*unstructured.Unstructured) sets.Set[string] {
	t.Helper()
	predicted := sets.New[string]()
	for _, entry := range testenv.Must(plan.Make(t.Context(), plane.Config, objects, asTest))(t) {
		require.Empty(t, entry.Errors, entry.Name)
		for _, detail := range entry.Details {
			require.NotEmpty(t, detail.Fields, entry.Name)
			predicted.Insert(detail.NodeClaims...)
		}
	}
	return predicted
}
