package plan_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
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
	// tool applies the pool's file. removed says that the last step deletes that file.
	tool    fixture.Tool
	removed bool
	// first is the pool as it starts. midway, if set, has an edit that a budget of 0 or a limit holds up.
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
	s.tool = []fixture.Tool{fixture.Flux, fixture.ArgoCD, fixture.Helm3()}[random.IntN(3)]
	s.removed = random.IntN(10) == 0
	s.last = s.first.DeepCopy()
	if random.IntN(3) > 0 {
		s.midway = s.first.DeepCopy()
		disruptive[random.IntN(len(disruptive))](s.midway)
		s.midway.Spec.Replicas = new(int64(3))
		if isUndone := random.IntN(3) > 0; !isUndone {
			s.last = s.midway.DeepCopy()
		}
		s.last.Spec.Replicas = new(int64(3))
		if random.IntN(2) == 0 {
			s.midway.Spec.Disruption.Budgets[0].Nodes = "0"
		} else {
			// The pool is at its limit, and does not grow: its third place would first serve a replacement.
			s.midway.Spec.Replicas, s.midway.Spec.Limits = new(int64(2)), corev1.ResourceList{"nodes": resource.MustParse("2")}
		}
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

	var all []story
	for seed := range *stories {
		if all = append(all, newStory(seed)); all[seed].adopted {
			runAsNodePool(t, plane, all[seed].first)
		}
	}
	awaitNodes(t, plane)
	cluster := dynamic.NewForConfigOrDie(plane.Config)
	play := func(step func(story) *pool) (files []*unstructured.Unstructured) {
		for _, s := range all {
			if step(s) != nil {
				files = append(files, fileOf(t, step(s)))
				require.NoError(t, s.tool.Apply(ctx, cluster, files[len(files)-1]))
			}
		}
		return files
	}
	play(func(s story) *pool { return s.first })
	settle(t, plane, nil)
	base := saved(t, play(func(s story) *pool { return cmp.Or(s.midway, s.first) }))
	old := settle(t, plane, nil)

	var last []*unstructured.Unstructured
	for _, s := range all {
		if !s.removed {
			last = append(last, fileOf(t, s.last))
		}
	}
	predicted := predictWith(t, plane, last, plan.Options{Base: base})

	pools := versioned.NewForConfigOrDie(plane.Config).KarpenterV1beta1().OpenshiftNodePools()
	for i, s := range all {
		if s.removed {
			all[i].last = nil
			require.NoError(t, pools.Delete(ctx, s.first.Name, metav1.DeleteOptions{}))
			testenv.Eventually(t, func() error { return testenv.Gone(pools.Get(ctx, s.first.Name, metav1.GetOptions{})) })
		}
	}
	play(func(s story) *pool { return s.last })
	require.Equal(t, sets.List(old.Difference(settle(t, plane, nil))), sets.List(predicted))
	require.InDelta(t, old.Len()/2, predicted.Len(), float64(old.Len()/2-4), "both outcomes must be common")
}

func fileOf(t *testing.T, p *pool) *unstructured.Unstructured {
	return testenv.Must(convert.Unstructured(p))(t)
}

// saved writes objects to a file, and returns its path as plan takes it.
func saved(t *testing.T, objects []*unstructured.Unstructured) []string {
	var text []byte
	for _, object := range objects {
		text = append(text, testenv.Must(object.MarshalJSON())(t)...)
	}
	path := filepath.Join(t.TempDir(), "base.json")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return []string{path}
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
	isHeldUp := nodePool.Spec.Disruption.Budgets[0].Nodes == "0" || len(nodePool.Spec.Limits) > 0
	for _, claim := range claims {
		differs := claim.Annotations[karpv1.NodePoolHashAnnotationKey] != nodePool.Hash() || drift.Against(nodePool).FailsRequirements(&claim)
		if claim.DeletionTimestamp != nil || !claim.StatusConditions().IsTrue(karpv1.ConditionTypeInitialized) {
			return fmt.Errorf("claim %s is not up", claim.Name)
		}
		if drifted := drift.IsMarked(&claim); (differs && !drifted) || (drifted && !isHeldUp) {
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
	return predictWith(t, plane, objects, plan.Options{Apply: asTest})
}

func predictWith(t *testing.T, plane *controlplane.Plane, objects []*unstructured.Unstructured, options plan.Options) sets.Set[string] {
	t.Helper()
	predicted := sets.New[string]()
	options.Objects = objects
	report := testenv.Must(plan.Make(t.Context(), plane.Config, options))(t)
	require.Empty(t, report.Faults)
	for _, entry := range report.Entries {
		for _, problem := range entry.Errors {
			require.Contains(t, problem, "would reach no node", entry.Name)
		}
		for _, detail := range entry.Details {
			require.NotEmpty(t, detail.Fields, entry.Name)
			predicted.Insert(detail.NodeClaims...)
		}
	}
	return predicted
}
