package nodepool

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	karpenterclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/rollout"
)

const (
	namespace = "ironpool"
	identity  = "system:serviceaccount:ironpool:ironpool-nodepool"
	// userRole gives a user who is no admin every right on pools, so that only the policy can refuse.
	userRole = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: user}
rules: [{apiGroups: [karpenter.sh, karpenter.hypershift.openshift.io], resources: ["*"], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: user}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: user}
subjects: [{kind: User, name: user}]`
)

// cluster is a control plane as one test sees it. pools and kc act as the ordinary user.
type cluster struct {
	testing.TB
	*controlplane.Plane
	ctx   context.Context
	role  *rest.Config // the controller's
	kube  kubernetes.Interface
	pools karpenterclient.OpenshiftNodePoolInterface
	kc    karpenter.Interface
}

func connect(t testing.TB, plane *controlplane.Plane) cluster {
	ctx := testenv.Context(t)
	require.NoError(t, plane.ApplyFile(ctx, "examples/nodepool/deploy.yaml"))
	require.NoError(t, plane.Apply(ctx, userRole))
	user, _, err := plane.User("user")
	require.NoError(t, err)
	role, _, err := plane.User(identity)
	require.NoError(t, err)
	return cluster{t, plane, ctx, role, kubernetes.NewForConfigOrDie(plane.Config),
		versioned.NewForConfigOrDie(user).KarpenterV1beta1().OpenshiftNodePools(), testenv.Must(karpenter.NewForConfig(user))(t)}
}

// withoutKarpenter has Karpenter's CRDs, but nothing that acts on them.
func withoutKarpenter(t testing.TB) cluster { return withCRDs(t, testplane.Start(t)) }

func withCRDs(t testing.TB, plane *controlplane.Plane) cluster {
	c := connect(t, plane)
	require.NoError(t, crds.Install(c.ctx, c.Config))
	require.NoError(t, c.InstallKarpenterCRDs(c.ctx))
	return c
}

// withKarpenter is for pools of KWOKNodeClasses, whose machines boot what our label says.
func withKarpenter(t testing.TB) cluster { return withoutKarpenter(t).withKarpenter() }

func (c cluster) withKarpenter() cluster {
	require.NoError(c, c.StartKarpenter(c.ctx, simulate.KarpenterOptions{BootKWOK: controlplane.BootByLabel}))
	return c
}

// parallel runs a subtest on the same cluster, with a pool name of its own.
func (c cluster) parallel(poolName string, test func(c cluster, poolName string)) {
	c.TB.(*testing.T).Run(poolName, func(t *testing.T) {
		t.Parallel()
		c.TB, c.ctx = t, testenv.Context(t)
		test(c, poolName)
	})
}

// start runs the controller under exactly the role of deploy.yaml.
func (c cluster) start(o Options, tweaks ...func(*rest.Config)) (stop func()) {
	o.Namespace = cmp.Or(o.Namespace, namespace)
	config := rest.CopyConfig(c.role)
	for _, tweak := range tweaks {
		tweak(config)
	}
	return testenv.Background(c, func(ctx context.Context) error { return Run(ctx, config, o) })
}

func (c cluster) create(pool *karpenterv1beta1.OpenshiftNodePool) {
	testenv.Must(c.pools.Create(c.ctx, pool, metav1.CreateOptions{}))(c)
}

func (c cluster) patch(poolName, patch string) {
	testenv.Must(c.pools.Patch(c.ctx, poolName, types.MergePatchType, []byte(patch), metav1.PatchOptions{}))(c)
}

func (c cluster) pool(poolName string) *karpenterv1beta1.OpenshiftNodePool {
	return testenv.Must(c.pools.Get(c.ctx, poolName, metav1.GetOptions{}))(c)
}

func (c cluster) nodePool(poolName string) *karpv1.NodePool {
	return testenv.Must(c.kc.NodePools().Get(c.ctx, poolName, metav1.GetOptions{}))(c)
}

// exempt is a client that the policy lets through, for NodePools that were there before it.
func (c cluster) exempt() karpenter.NodePoolInterface {
	return testenv.Must(karpenter.NewForConfig(c.role))(c).NodePools()
}

func (c cluster) createForeign(pool *karpenterv1beta1.OpenshiftNodePool) {
	nodePool := testenv.Must(karpenter.ToNodePool(pool, karpenter.Machine{}))(c)
	delete(nodePool.Spec.Template.Labels, karpenterv1beta1.LabelGlobalPullSecret)
	testenv.Eventually(c, func() error {
		_, err := c.exempt().Create(c.ctx, nodePool, metav1.CreateOptions{FieldManager: "stranger"})
		return err
	})
}

func (c cluster) setConfig(configMap, config string) {
	require.NoError(c,
		c.Apply(
			c.ctx,
			fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: %s}, data: {config: %q}}", configMap, namespace, config),
		),
	)
}

// hasCondition checks the verdict on the current spec.
func (c cluster) hasCondition(poolName, conditionType string, status metav1.ConditionStatus, reason, message string) error {
	pool := c.pool(poolName)
	got := meta.FindStatusCondition(pool.Status.Conditions, conditionType)
	if got == nil || got.ObservedGeneration != pool.Generation || got.Status != status || got.Reason != reason ||
		!strings.Contains(got.Message, message) {
		return fmt.Errorf("pool %s at generation %d has %s: %+v", poolName, pool.Generation, conditionType, got)
	}
	return nil
}

func (c cluster) awaitCondition(poolName, conditionType string, status metav1.ConditionStatus, reason, message string) {
	c.Helper()
	testenv.Eventually(c, func() error { return c.hasCondition(poolName, conditionType, status, reason, message) })
}

func (c cluster) awaitRendered(poolName string) {
	c.Helper()
	c.awaitCondition(poolName, "Ready", "Unknown", karpenterv1beta1.ReasonAwaitingKarpenter, "")
}

func (c cluster) awaitReady(poolName string) {
	testenv.Must(nodepool.WaitReady(c.ctx, c.pools, poolName))(c)
}

func (c cluster) awaitGone(poolName string) {
	c.Helper()
	testenv.Eventually(c, func() error { return testenv.Gone(c.pools.Get(c.ctx, poolName, metav1.GetOptions{})) })
}

func (c cluster) awaitStream(poolName, stream string) {
	c.Helper()
	testenv.Eventually(c, func() error { return testenv.Want(c.pool(poolName).Status.OSImageStream.Name, stream) })
}

func (c cluster) claims(poolName string) []karpv1.NodeClaim {
	return testenv.Must(c.kc.NodeClaims().List(c.ctx, metav1.ListOptions{LabelSelector: karpv1.NodePoolLabelKey + "=" + poolName}))(c).Items
}

// awaitNodes returns the UIDs of a pool's claims, once it has that many and each is up, wanted and current.
func (c cluster) awaitNodes(poolName string, count int) (uids []types.UID) {
	c.Helper()
	testenv.Eventually(c, func() error {
		uids = nil
		for _, claim := range c.claims(poolName) {
			if conditions := claim.StatusConditions(); !conditions.IsTrue("Initialized") || conditions.IsTrue("Drifted") ||
				claim.DeletionTimestamp != nil {
				return fmt.Errorf("claim %s has %+v", claim.Name, claim.Status.Conditions)
			}
			uids = append(uids, claim.UID)
		}
		return testenv.Want(len(uids), count)
	})
	return uids
}

// awaitSettled waits until the controller and Karpenter have both judged the current spec, and no node is outdated.
func (c cluster) awaitSettled(poolName string) []types.UID {
	c.Helper()
	testenv.Eventually(c, func() error {
		nodePool := c.nodePool(poolName)
		for _, claim := range c.claims(poolName) {
			if claim.Annotations[karpv1.NodePoolHashAnnotationKey] != nodePool.Hash() {
				return fmt.Errorf("claim %s is from another template", claim.Name)
			}
		}
		return nil
	})
	return c.awaitNodes(poolName, int(*c.nodePool(poolName).Spec.Replicas))
}

// keepsNodes checks that a change leaves the hash of the NodePool's template, and its nodes, alone.
func (c cluster) keepsNodes(poolName string, change func()) {
	c.Helper()
	nodes, before := c.awaitSettled(poolName), c.nodePool(poolName)
	change()
	after := c.nodePool(poolName)
	require.Equal(c, before.UID, after.UID)
	require.Equal(c, before.Hash(), after.Hash())
	require.Equal(c, *before.Spec.Replicas, *after.Spec.Replicas)
	require.Equal(c, nodes, c.awaitSettled(poolName))
}

// replacesNodes checks that a change replaces each node exactly once, by the UIDs of all Nodes that come.
func (c cluster) replacesNodes(poolName string, change func()) rollout.Report {
	c.Helper()
	report, err := c.rollOut(poolName, change)
	require.NoError(c, err)
	return report
}

func (c cluster) rollOut(poolName string, change func()) (rollout.Report, error) {
	c.Helper()
	count := len(c.awaitSettled(poolName))
	ofPool := metav1.ListOptions{LabelSelector: karpv1.NodePoolLabelKey + "=" + poolName}
	ofPool.ResourceVersion = testenv.Must(c.kube.CoreV1().Nodes().List(c.ctx, ofPool))(c).ResourceVersion
	watcher := testenv.Must(c.kube.CoreV1().Nodes().Watch(c.ctx, ofPool))(c)
	defer watcher.Stop()
	var added atomic.Int64
	go func() {
		for event := range watcher.ResultChan() {
			if event.Type == watch.Added {
				added.Add(1)
			}
		}
	}()

	clients := rollout.Clients{Karpenter: c.kc, Core: c.kube.CoreV1()}
	snapshot := testenv.Must(rollout.Record(c.ctx, clients, poolName))(c)
	change()
	report, err := rollout.Wait(c.ctx, clients, snapshot, rollout.Options{CheckVersions: true, DriftTimeout: testenv.Patience})
	c.awaitSettled(poolName)
	require.EqualValues(c, count, added.Load(), "each node is replaced once")
	return report, err
}

func (c cluster) awaitEffect(poolName string, status metav1.ConditionStatus, reason, message string) {
	c.Helper()
	c.awaitCondition(poolName, karpenterv1beta1.ConditionMachineConfigInEffect, status, reason, message)
}

func (c cluster) apply(manifest string) { require.NoError(c, c.Apply(c.ctx, manifest)) }

func adopting(pool *karpenterv1beta1.OpenshiftNodePool) *karpenterv1beta1.OpenshiftNodePool {
	metav1.SetMetaDataAnnotation(&pool.ObjectMeta, karpenterv1beta1.AnnotationAdopt, "true")
	return pool
}

func asking(stream string, pool *karpenterv1beta1.OpenshiftNodePool) *karpenterv1beta1.OpenshiftNodePool {
	pool.Spec.OSImageStream.Name = stream
	return pool
}

// onOpenShift is a cluster on 5.0.1 with real Karpenter. No machine there reads a label of ours.
// EC2NodeClass has the AWS provider's own schema where that is at hand.
func onOpenShift(t testing.TB, karpenterOptions simulate.KarpenterOptions) cluster {
	return asOpenShift(t, testplane.Start(t), karpenterOptions)
}

func asOpenShift(t testing.TB, plane *controlplane.Plane, karpenterOptions simulate.KarpenterOptions) cluster {
	c := connect(t, plane)
	require.NoError(t, crds.Install(c.ctx, c.Config, append(crds.All(), testenv.EC2NodeClassCRD(t))...))
	require.NoError(t, c.BecomeOpenShift(c.ctx))
	require.NoError(t, c.StartKarpenter(c.ctx, karpenterOptions))
	return c
}

func (c cluster) tokens(poolName string) (own []corev1.Secret) {
	for _, secret := range testenv.Must(c.kube.CoreV1().Secrets(namespace).List(c.ctx, metav1.ListOptions{}))(c).Items {
		if owner := metav1.GetControllerOf(&secret); owner != nil && owner.Name == poolName {
			own = append(own, secret)
		}
	}
	return own
}
