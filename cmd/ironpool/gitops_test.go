package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/controllers/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// site is a cluster that other tools apply to. The command runs under the read-only role of examples/gitops.
type site struct {
	*testing.T
	*controlplane.Plane
	user
	admin dynamic.Interface
}

func newSite(t *testing.T) site {
	t.Parallel()
	plane := testplane.Start(t)
	require.NoError(t, crds.Install(t.Context(), plane.Config, allcrds.All()...))
	require.NoError(t, plane.ApplyFile(t.Context(), "examples/gitops/role.yaml"))
	_, kubeconfig, err := plane.User("system:serviceaccount:default:ironpool-gate")
	require.NoError(t, err)
	return site{t, plane, user(kubeconfig), dynamic.NewForConfigOrDie(plane.Config)}
}

func (s site) withNodes() site {
	require.NoError(s, s.StartKarpenter(s.Context(), simulate.KarpenterOptions{}))
	require.NoError(s, s.Apply(s.Context(), controlplane.PlainClass("default", simulate.AMI("rhel-9", "amd64", 1))))
	s.Go(func(ctx context.Context) error {
		return nodepool.Run(ctx, s.Config, nodepool.Options{NoAdmissionPolicy: true})
	})
	return s
}

func (s site) syncBy(tool fixture.Tool, manifest string) error {
	return tool.Apply(s.Context(), s.admin, testenv.Decode[unstructured.Unstructured](s, manifest))
}

func (s site) sync(tool fixture.Tool, manifest string) { require.NoError(s, s.syncBy(tool, manifest)) }

// gate plans as a pull request's job does, and returns all that it prints.
func (s site) gate(exitCode int, manifest string, more ...string) string {
	s.Helper()
	stdout, stderr := s.call(s.T, exitCode, manifest, append([]string{"plan", "-f", "-"}, more...)...)
	return stdout + stderr
}

func (s site) file(text string) string {
	path := filepath.Join(s.TempDir(), "objects.yaml")
	require.NoError(s, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func ec2Pool(name, spec, template string) string {
	return fmt.Sprintf(`{apiVersion: karpenter.hypershift.openshift.io/v1beta1, kind: OpenshiftNodePool, metadata: {name: %s}, spec: {replicas: 1, %s
		template: {spec: {%s nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}}}`, name, spec, template)
}

func TestTheGateUnderOtherTools(t *testing.T) {
	s := newSite(t).withNodes()
	const taint = "taints: [{key: example.test/batch, effect: NoSchedule}],"
	for name, tool := range map[string]fixture.Tool{"flux": fixture.Flux, "argo": fixture.ArgoCD, "helm": fixture.Helm3()} {
		with, without := ec2Pool(name, "", taint), ec2Pool(name, "", "")
		s.sync(tool, with)
		s.call(t, 0, with, "wait", "-f", "-")
		// A third manager adds a field that no file has.
		const added = `{"spec":{"template":{"spec":{"terminationGracePeriod":"1h"}}}}`
		pools := versioned.NewForConfigOrDie(s.Config).KarpenterV1beta1().OpenshiftNodePools()
		testenv.Must(pools.Patch(t.Context(), name, types.MergePatchType, []byte(added), metav1.PatchOptions{FieldManager: "third"}))(t)
		s.call(t, 0, with, "wait", "-f", "-")

		require.Equal(t, "OpenshiftNodePool/"+name+" unchanged\n", s.gate(0, with))
		require.Contains(t, s.gate(3, without), "replaces 1 of 1 nodes")
		require.NotContains(t, s.gate(3, without), "terminationGracePeriod")
		require.Contains(t, s.gate(3, strings.Replace(with, "batch", "other", 1)), "replaces 1 of 1 nodes")

	}

	before := s.file(ec2Pool("flux", "", taint))
	renamed := s.gate(3, ec2Pool("renamed", "", taint), "--base", before, "-o", "markdown")
	require.Contains(t, renamed, "**Disrupts nodes or hosts: 2 of 2 objects change, AddsNodes 1, RemovesNodes 1**")
	releasing := strings.Replace(ec2Pool("flux", "", taint), "{name: flux}", "{name: flux, annotations: {karpenter.hypershift.openshift.io/on-delete: release}}", 1)
	s.sync(fixture.Flux, releasing)
	require.Contains(t, s.gate(0, "", "--base", before), "its 1 nodes stay")

	mistyped := strings.Replace(ec2Pool("new", "", ""), "name: default", "name: mistyped", 1)
	require.Contains(t, s.gate(0, together(releasing, mistyped)), `no EC2NodeClass "mistyped"`)
	const machineConfig = "\n---\n{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, metadata: {name: m}}"
	require.Contains(t, s.gate(3, releasing+machineConfig), "add --allow machineconfig/m")

	// A class's edit is waited for until it has been applied, and has replaced its pools' nodes.
	edited := controlplane.PlainClass("default", simulate.AMI("rhel-10", "amd64", 1))
	require.Contains(t, s.gate(3, edited), "replaces 1 of 1 nodes of argo")
	s.requireTimesOutSaying(t, "does not have it as the file does", edited, "wait", "-f", "-")
	require.NoError(t, s.Apply(t.Context(), edited))
	s.call(t, 0, edited, "wait", "-f", "-")
	for _, node := range testenv.Must(kubernetes.NewForConfigOrDie(s.Config).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{}))(t).Items {
		require.Equal(t, simulate.OSImageRHEL10, node.Status.NodeInfo.OSImage)
	}

	stdout, _ := s.call(t, 0, "", "__complete", "wait", "pool/")
	require.Contains(t, stdout, "pool/argo\npool/flux\npool/helm\n")
}

func TestWhatHoldsKarpenterBack(t *testing.T) {
	s := newSite(t).withNodes()
	const edit = "terminationGracePeriod: 1h,"
	pinned := func(template string) string {
		return strings.Replace(ec2Pool("pinned", "", template), "template: {", `template: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}, `, 1)
	}
	for cause, c := range map[string]struct{ before, after string }{
		"spec.limits.nodes": {ec2Pool("full", "limits: {nodes: 1},", ""), ec2Pool("full", "limits: {nodes: 1},", edit)},
		"do-not-disrupt":    {pinned(""), pinned(edit)},
		"no budget holds an expiry back": {
			ec2Pool("expiry", `disruption: {budgets: [{nodes: "0"}]},`, "expireAfter: 2h,"),
			ec2Pool("expiry", `disruption: {budgets: [{nodes: "0"}]},`, "expireAfter: Never,"),
		},
	} {
		_, warnings := s.call(t, 1, c.before, "validate", "--strict", "-f", "-")
		require.Contains(t, warnings, cause)
		s.sync(fixture.Flux, c.before)
		s.call(t, 0, c.before, "wait", "-f", "-")
		require.Contains(t, s.gate(3, c.after), cause)
		s.sync(fixture.Flux, c.after)
		_, stderr := s.call(t, 1, c.after, "wait", "-f", "-")
		require.Regexp(t, "error: .*"+cause, stderr)
	}
	require.Contains(t, s.gate(3, ec2Pool("full", "limits: {nodes: 2},", edit)), "replaces 1 of 1 nodes, 1 at a time")

	over := strings.Replace(ec2Pool("over", "limits: {nodes: 1},", ""), "replicas: 1", "replicas: 2", 1)
	s.sync(fixture.Flux, over)
	_, stderr := s.call(t, 1, over, "wait", "-f", "-")
	require.Contains(t, stderr, "can never reach its 2 replicas")
	_, stderr = s.call(t, 1, ec2Pool("negative", "limits: {nodes: -1},", ""), "validate", "-f", "-")
	require.Contains(t, stderr, "may not be negative")
}

func TestWaitFailsOnWhatItMayNotRead(t *testing.T) {
	s := newSite(t).withNodes()
	s.sync(fixture.Flux, ec2Pool("p", "", ""))
	s.call(t, 0, "", "wait", "pool/p")

	require.NoError(t, s.Apply(t.Context(), `
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: pools}, rules: [
  {apiGroups: [karpenter.sh, karpenter.hypershift.openshift.io, osac.openshift.io], resources: ["*"], verbs: [get, list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: pools},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pools}, subjects: [{kind: User, name: limited}]}`))
	_, kubeconfig, err := s.User("limited")
	require.NoError(t, err)
	for what, right := range map[string]string{"pool/p": `cannot get resource "ec2nodeclasses"`, "--all": `cannot list resource "orders"`} {
		// A real server takes a moment to heed a new role.
		testenv.Eventually(t, func() error {
			_, stderr := user(kubeconfig).call(t, 1, "", "wait", what)
			return testenv.Want(strings.Contains(stderr, right), true)
		})
	}
}

func TestHostsUnderOtherTools(t *testing.T) {
	s := newSite(t)
	operator, _, err := s.User("system:serviceaccount:osac:operator", "system:masters")
	require.NoError(t, err)
	s.Go(testenv.Must(simulate.NewHub(operator, simulate.HubOptions{}))(t).Run)
	instance := func(name, spec string) string {
		return fmt.Sprintf(`{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, metadata: {name: %s, namespace: kube-public},
			spec: {hostType: small, templateID: t, %s}}`, name, spec)
	}
	const unallocated = `externalHostID: ""`
	for name, tool := range map[string]fixture.Tool{"flux": fixture.Flux, "argo": fixture.ArgoCD} {
		s.sync(tool, instance(name, unallocated))
		s.call(t, 0, instance(name, unallocated), "wait", "-f", "-")
		require.Contains(t, s.gate(3, instance(name, unallocated)), "erases the allocation")
	}
	require.Contains(t, s.gate(3, "", "--base", s.file(instance("flux", ""))), "wipes and gives back 1 hosts")

	// Once the host is allocated, a server-side apply may leave the field out.
	for name, tool := range map[string]fixture.Tool{"flux": fixture.Flux, "argo": fixture.ArgoCDServerSide} {
		s.sync(tool, instance(name, "runStrategy: Always"))
		stdout, _ := s.call(t, 0, "", "status", "-A", "instance/"+name)
		require.Contains(t, stdout, "host-")
	}

	s.sync(fixture.Flux, ec2Pool("idle", "", ""))
	_, stderr := s.call(t, 0, "", "status")
	require.Contains(t, stderr, "the node pool controller is not running")
	require.NoError(t, versioned.NewForConfigOrDie(s.Config).KarpenterV1beta1().OpenshiftNodePools().Delete(t.Context(), "idle", metav1.DeleteOptions{}))
	s.sync(fixture.Flux, strings.Replace(instance("here", unallocated), "kube-public", "default", 1))
	_, stderr = s.call(t, 0, "", "wait", "--all")
	require.Contains(t, stderr, "left out the hosts in other namespaces: kube-public")
}

func TestTheHubsGuardKeepsAnAllocation(t *testing.T) {
	t.Parallel()
	plane := testplane.Start(t)
	testenv.Must(plane.BecomeHub(t.Context(), "hub"))(t)
	s, instances := site{T: t, admin: dynamic.NewForConfigOrDie(plane.Config)}, versioned.NewForConfigOrDie(plane.Config).OsacV1alpha1().BareMetalInstances("default")

	// Between the operator's two writes, only a client that names no field manager may give the host back.
	claimed := fixture.Instance("claimed")
	claimed.Spec.ExternalHostID = "host-1"
	testenv.Must(instances.Create(t.Context(), claimed, metav1.CreateOptions{}))(t)
	giveBack := func(options metav1.PatchOptions) error {
		_, err := instances.Patch(t.Context(), "claimed", types.MergePatchType, []byte(`{"spec":{"externalHostID":""}}`), options)
		return err
	}
	testenv.Eventually(t, func() error {
		return testenv.Want(apierrors.IsForbidden(giveBack(metav1.PatchOptions{FieldManager: "helm", DryRun: []string{metav1.DryRunAll}})), true)
	})
	require.NoError(t, giveBack(metav1.PatchOptions{}))

	testenv.Must(plane.StartHubOperator(simulate.HubOptions{}))(t)
	testenv.Must(baremetal.WaitState(testenv.Context(t), instances, "claimed", baremetal.StateRunning))(t)
	require.ErrorContains(t, giveBack(metav1.PatchOptions{}), "only the hub's operator may change an allocation")
	for name, tool := range map[string]fixture.Tool{"flux": fixture.Flux, "argo": fixture.ArgoCD} {
		inGit := `{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, metadata: {name: ` + name + `, namespace: default},
			spec: {hostType: small, templateID: t, externalHostID: ""}}`
		s.sync(tool, inGit)
		allocated := testenv.Must(baremetal.WaitState(testenv.Context(t), instances, name, baremetal.StateRunning))(t)
		require.ErrorContains(t, s.syncBy(tool, inGit), "only the hub's operator may change an allocation")
		// With RespectIgnoreDifferences, Argo CD sends the live value.
		s.sync(tool, strings.Replace(inGit, `""`, allocated.Spec.ExternalHostID, 1))
	}
}

func TestOrdersHostPoolsAndStreams(t *testing.T) {
	s := newSite(t)
	cs := versioned.NewForConfigOrDie(s.Config)
	order := func(spec string) string {
		return `{apiVersion: fulfillment.ironpool.dev/v1alpha1, kind: Order, metadata: {name: o, namespace: default},
			spec: {tenant: blue, catalogItem: small, runStrategy: Always, ` + spec + `}}`
	}
	s.sync(fixture.Flux, order(""))
	s.requireTimesOutSaying(t, "the fulfilment controller is not running", "", "wait", "order/o")
	const placed = `{"status":{"state":"Running","placement":{"hub":"east"}}}`
	testenv.Must(cs.FulfillmentV1alpha1().Orders("default").Patch(t.Context(), "o", types.MergePatchType, []byte(placed), metav1.PatchOptions{}, "status"))(t)
	s.call(t, 0, order(""), "wait", "-f", "-")
	require.Contains(t, s.gate(0, order("templateParameters: {a: 1}")), "held until spec.provisionTrigger is set to 1")
	require.Contains(t, s.gate(3, order("templateParameters: {a: 1}, provisionTrigger: 1")), "ReprovisionsHost")
	require.Contains(t, s.gate(3, "", "--base", s.file(order(""))), "wipes and gives back the host")
	s.call(t, 1, order("sshPublicKey: nonsense"), "validate", "-f", "-")

	const hostPool = `{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalPool, metadata: {name: p, namespace: default},
		spec: {hostSets: [{hostType: a, replicas: 1}], profile: {name: unknown}}}`
	s.sync(fixture.Flux, hostPool)
	const failed = `{"status":{"phase":"Failed","conditions":[{"type":"Ready","status":"False","reason":"Failed",
		"message":"Profile does not exist","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`
	testenv.Must(cs.OsacV1alpha1().BareMetalPools("default").Patch(t.Context(), "p", types.MergePatchType, []byte(failed), metav1.PatchOptions{}, "status"))(t)
	_, stderr := s.call(t, 1, hostPool, "apply", "-f", "-", "--wait", "--kubeconfig", s.Kubeconfig)
	require.Contains(t, stderr, "Profile does not exist")

	const streams = "{apiVersion: machineconfiguration.openshift.io/v1, kind: OSImageStream, metadata: {name: cluster}, spec: {defaultStream: rhel-9}}"
	s.sync(fixture.Flux, streams)
	require.Contains(t, s.gate(3, strings.Replace(streams, "rhel-9", "rhel-10", 1)), "RebootsNodes")
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	require.Equal(t, "`` @team `x` <b>\\u000a# ``", code("@team `x` <b>\n#"))
	change := ssa.Change{Field: "taints", Old: []byte(`["a","b"]`), New: []byte(`["a","c"]`)}
	require.Equal(t, []string{"taints:", `  - "b"`, `  + "c"`}, describeChange(change))
}
