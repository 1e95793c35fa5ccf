package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

// annotated adds to the metadata of a manifest in flow style.
func annotated(manifest, metadata string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {"+metadata+", ", 1)
}

func (s site) patchPool(name, manager, patch string, subresources ...string) {
	pools := versioned.NewForConfigOrDie(s.Config).KarpenterV1beta1().OpenshiftNodePools()
	testenv.Must(pools.Patch(s.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: manager}, subresources...))(s.T)
}

// running syncs some manifests, and waits for their machines.
func (s site) running(tool fixture.Tool, manifests ...string) {
	for _, manifest := range manifests {
		s.sync(tool, manifest)
	}
	s.call(s.T, 0, together(manifests...), "wait", "-f", "-")
}

func together(manifests ...string) string { return strings.Join(manifests, "\n---\n") }

func TestASyncIsNotAlwaysAPatch(t *testing.T) {
	s := newSite(t).withNodes()
	plain := ec2Pool("p", "", "")
	s.running(fixture.ArgoCD, plain)
	require.Equal(t, "OpenshiftNodePool/p unchanged\n", s.gate(0, plain), "a file with no annotations removes none")

	forced := annotated(plain, `annotations: {argocd.argoproj.io/sync-options: "Force=true,Replace=true"}`)
	s.sync(fixture.ArgoCD, forced)
	s.gate(0, forced)
	require.Contains(t, s.gate(3, annotated(forced, "labels: {a: b}")), "removes all 1 nodes of p")
	require.Contains(t, s.gate(3, annotated(plain, "labels: {a: b}")), "recreated", "Argo CD also reads the live object")
	s.sync(fixture.ArgoCD, plain)
	require.Contains(t, s.gate(3, annotated(plain, "annotations: {helm.sh/hook: post-upgrade}")), "removes all 1 nodes of p")

	// A PUT drops what another manager has added, and Flux drops what kubectl has.
	const grace = `{"spec":{"template":{"spec":{"terminationGracePeriod":"1h"}}}}`
	s.patchPool("p", "kubectl-patch", grace)
	s.running(fixture.ArgoCD, plain)
	s.gate(0, plain)
	require.Contains(t, s.gate(3, annotated(plain, "annotations: {argocd.argoproj.io/sync-options: Replace=true}")), "terminationGracePeriod")
	byFlux := ec2Pool("flux", "", "")
	s.sync(fixture.Flux, byFlux)
	s.patchPool("flux", "kubectl-patch", grace)
	s.call(t, 0, "", "wait", "pool/flux")
	require.Contains(t, s.gate(3, byFlux), "terminationGracePeriod")
	s.gate(0, annotated(byFlux, "annotations: {kustomize.toolkit.fluxcd.io/ssa: merge}"))

	dynamicPool := strings.Replace(byFlux, "replicas: 1,", "", 1)
	s.gate(1, dynamicPool)
	require.Contains(t, s.gate(3, annotated(dynamicPool, "annotations: {kustomize.toolkit.fluxcd.io/force: enabled}")), "removes all 1 nodes of flux")
}

func TestHelmAfterAnEditByHand(t *testing.T) {
	s := newSite(t).withNodes()
	for name, helm := range map[string]fixture.Tool{"three": fixture.Helm3(), "four": fixture.Helm4} {
		s.sync(helm, ec2Pool(name, "", ""))
		s.patchPool(name, "kubectl", `{"spec":{"replicas":2}}`, "scale")
	}
	s.call(t, 0, "", "wait", "--all")

	chart := ec2Pool("three", "", "")
	labelled := annotated(chart, "labels: {a: b}")
	require.NotContains(t, s.gate(0, labelled, "--base", s.file(chart)), "replicas")
	require.Contains(t, s.gate(3, labelled), "only --base can tell")
	require.Contains(t, s.gate(3, labelled, "--base", s.file(strings.Replace(chart, "replicas: 1", "replicas: 3", 1))), "removes 1 of 2 nodes")

	printed := s.gate(1, annotated(ec2Pool("four", "", ""), "labels: {a: b}"))
	require.Regexp(t, `(?s)removes 1 of 2 nodes.*an apply by "helm" is refused: .*conflict`, printed)
	s.gate(3, ec2Pool("four", "", ""), "--force-conflicts")
}

func TestWhatHasLeftTheFiles(t *testing.T) {
	s := newSite(t).withNodes()
	const byFlux = "labels: {kustomize.toolkit.fluxcd.io/name: fleet, kustomize.toolkit.fluxcd.io/namespace: flux-system}"
	kept, dropped := ec2Pool("kept", "", ""), ec2Pool("dropped", "", "")
	s.running(fixture.Flux, annotated(kept, byFlux), annotated(dropped, byFlux))
	require.Contains(t, s.gate(3, kept), `OpenshiftNodePool/dropped: the Flux Kustomization "fleet" tracks it`)
	s.gate(0, kept, "--allow", "pool/dropped")
	s.gate(0, kept, "--base", s.file(kept))
	s.gate(0, ec2Pool("new", "", ""))
	s.gate(3, together(ec2Pool("renamed-1", "", ""), ec2Pool("renamed-2", "", "")))

	class := controlplane.PlainClass("default", simulate.AMI("rhel-9", "amd64", 1))
	definition := func(name string) string {
		return "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: " + name + "}}"
	}
	for gone, want := range map[string]string{
		class:                                          "pool/dropped, pool/kept cannot do without it",
		definition("nodepools.karpenter.sh"):           "removes all 1 nodes of kept",
		definition("nodeclaims.karpenter.sh"):          "removes the node of kept-",
		definition("ec2nodeclasses.karpenter.k8s.aws"): "cannot do without it",
		"{apiVersion: v1, kind: Namespace, metadata: {name: default}}": "deletes the controller that holds the Lease ironpool-nodepool",
	} {
		require.Contains(t, s.gate(3, kept, "--base", s.file(together(kept, gone))), want)
	}
	s.gate(0, "", "--base", s.file(together(kept, dropped, class)), "--allow", "pool/kept", "--allow", "pool/dropped")

	helm := fixture.Helm3()
	for i, c := range []struct {
		tool     fixture.Tool
		keeper   string
		exitCode int
	}{
		{helm, "annotations: {helm.sh/resource-policy: keep}", 0},
		{helm, "annotations: {helm.sh/resource-policy: Keep}", 3},
		{fixture.ArgoCD, "annotations: {helm.sh/resource-policy: keep}", 3},
		{fixture.ArgoCD, `annotations: {argocd.argoproj.io/sync-options: "Validate=false, Prune=false"}`, 0},
		{fixture.Flux, "labels: {kustomize.toolkit.fluxcd.io/prune: Disabled}", 0},
	} {
		file := annotated(ec2Pool(fmt.Sprint("keeper-", i), "", ""), c.keeper)
		s.sync(c.tool, file)
		s.call(t, 0, "", "wait", fmt.Sprint("keeper-", i))
		s.gate(c.exitCode, "", "--base", s.file(file))
	}
	moved := annotated(ec2Pool("keeper-0", "", ""), "annotations: {helm.sh/resource-policy: keep}")
	s.sync(fixture.Flux, annotated(moved, byFlux))
	s.gate(3, "", "--base", s.file(moved))

	before := s.file(together(kept, dropped))
	s.requireTimesOutSaying(t, "dropped: it has left the files", kept, "wait", "-f", "-", "--base", before)
	require.NoError(t, versioned.NewForConfigOrDie(s.Config).KarpenterV1beta1().OpenshiftNodePools().Delete(t.Context(), "dropped", metav1.DeleteOptions{}))
	s.call(t, 0, kept, "wait", "-f", "-", "--base", before)
}

func TestWhatIsNotDriftAndWhatIsNotJudged(t *testing.T) {
	s := newSite(t).withNodes()
	yesterday := time.Now().UTC().AddDate(0, 0, -1)
	frozen := func(duration, template string) string {
		budget := fmt.Sprintf(`{nodes: "0", schedule: "0 0 %d %d *", duration: %s}`, yesterday.Day(), yesterday.Month(), duration)
		return ec2Pool("frozen", "disruption: {budgets: [{nodes: \"1\"}, "+budget+"]},", template)
	}
	const edit = "terminationGracePeriod: 1h,"
	s.running(fixture.Flux, frozen("336h", ""))
	s.sync(fixture.Flux, frozen("336h", edit))
	s.requireTimesOutSaying(t, "blocked by the budget", "", "wait", "frozen")
	s.gate(0, frozen("400h", edit))
	require.Contains(t, s.gate(3, frozen("100h", edit)), "replaces 1 of 1 nodes")
	require.Contains(t, s.gate(3, ec2Pool("frozen", "", edit)), "replaces 1 of 1 nodes")

	const (
		machineConfig = "{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, metadata: {name: m}, spec: {fips: false}}"
		bystanders    = `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: before}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: before}}`
	)
	base := s.file(together(machineConfig, bystanders))
	printed := s.gate(0, together(machineConfig, strings.ReplaceAll(bystanders, "before", "hunter2")), "--base", base)
	require.Contains(t, printed, `stringData.a: "(hidden)" -> "(hidden)"`)
	require.Contains(t, s.gate(3, strings.Replace(machineConfig, "false", "true", 1), "--base", base), "not judged")

	const fips = `{apiVersion: v1, kind: ConfigMap, metadata: {name: fips, namespace: default},
		data: {config: "{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, spec: {fips: true}}"}}`
	configured := ec2Pool("fips", "config: [{name: fips}],", "")
	s.running(fixture.Flux, ec2Pool("fips", "", ""))
	require.Contains(t, s.gate(1, together(fips, configured)), "would reach no node")
	s.sync(fixture.Flux, fips)
	s.sync(fixture.Flux, configured)
	_, stderr := s.call(t, 1, together(fips, configured), "wait", "-f", "-")
	require.Contains(t, stderr, "nothing delivers spec.config")
	require.Contains(t, s.gate(1, strings.Replace(fips, "true", "false", 1)), "would reach no node")
}

func TestWaitOutlastsTheSync(t *testing.T) {
	s := newSite(t).withNodes()
	const zones = "requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [test-zone-a, test-zone-b]}],"
	config := func(kind string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: tuning, namespace: default}, data: {config: 'kind: " + kind + "'}}"
	}
	s.running(fixture.Flux, ec2Pool("p", "limits: {nodes: 5},", zones), config("A"))
	for _, unsynced := range []string{ec2Pool("p", "", zones), ec2Pool("p", "limits: {nodes: 5},", strings.Replace(zones, ", test-zone-b", "", 1)), config("B")} {
		s.requireTimesOutSaying(t, "does not have it as the file does", unsynced, "wait", "-f", "-")
	}
}

func TestEditsOfHostsThatMustPass(t *testing.T) {
	s := newSite(t)
	operator, _, err := s.User("system:serviceaccount:osac:operator", "system:masters")
	require.NoError(t, err)
	s.Go(testenv.Must(simulate.NewHub(operator, simulate.HubOptions{}))(t).Run)
	instance := func(name, spec string) string {
		return fmt.Sprintf("{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, metadata: {name: %s, namespace: default}, spec: {hostType: small, templateID: t, %s}}", name, spec)
	}
	const unallocated = `externalHostID: "", `
	s.running(fixture.Helm3(), instance("helm", unallocated))
	s.gate(0, annotated(instance("helm", unallocated), "labels: {a: b}"))
	s.gate(0, instance("helm", unallocated+"runStrategy: Always"), "--base", s.file(instance("helm", unallocated)))
	for _, unsynced := range []string{"runStrategy: Halted", `templateParameters: '{"a":1}'`} {
		s.requireTimesOutSaying(t, "does not have it as the file does", instance("helm", unallocated+unsynced), "wait", "-f", "-")
	}

	s.running(fixture.ArgoCD, instance("argo", unallocated))
	s.gate(1, instance("argo", ""))
	s.gate(0, annotated(instance("argo", ""), "annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}"))

	order := func(spec string) string {
		return "{apiVersion: fulfillment.ironpool.dev/v1alpha1, kind: Order, metadata: {name: o, namespace: default}, " +
			"spec: {tenant: blue, catalogItem: small, runStrategy: Always, userDataSecret: data, " + spec + "}}"
	}
	s.sync(fixture.Flux, order("templateParameters: {a: 1}, restartTrigger: 1"))
	const held = `{"status":{"state":"Running","message":"an edit is held","placement":{"hub":"east"}}}`
	orders := versioned.NewForConfigOrDie(s.Config).FulfillmentV1alpha1().Orders("default")
	testenv.Must(orders.Patch(t.Context(), "o", types.MergePatchType, []byte(held), metav1.PatchOptions{}, "status"))(t)
	require.Contains(t, s.gate(0, order("")), "if it takes it back")
	for _, name := range []string{"data", "east"} {
		secret := "{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}}"
		require.Contains(t, s.gate(3, order(""), "--base", s.file(together(order(""), secret))), "order/o cannot do without it")
	}
}

func TestPlainNodePoolsOnAClusterWithNoneOfOurCRDs(t *testing.T) {
	t.Parallel()
	plane := testplane.Start(t)
	require.NoError(t, plane.StartKarpenter(t.Context(), simulate.KarpenterOptions{}))
	admin := user(plane.Kubeconfig)
	const nodePool = `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: plain}, spec: {replicas: 1,
		template: {spec: {requirements: [], nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}}}`
	before := together(nodePool, controlplane.PlainClass("default", simulate.AMI("rhel-9", "amd64", 1)))
	admin.call(t, 0, before, "plan", "-f", "-")
	admin.call(t, 0, before, "apply", "-f", "-", "--wait")
	admin.call(t, 0, before, "wait", "-f", "-")
	stdout, stderr := admin.call(t, 0, "", "status")
	require.Regexp(t, `plain +1/1 +0`, stdout)
	require.Empty(t, stderr)

	admin.call(t, 0, strings.Replace(before, "{id: subnet-1}", "{id: subnet-2}, {id: subnet-1}", 1), "plan", "-f", "-")
	after := before + "\n  tags: {team: blue}"
	stdout, _ = admin.call(t, 3, after, "plan", "-f", "-")
	require.Contains(t, stdout, "ReplacesNodes: replaces 1 of 1 nodes of plain, 1 at a time")
	admin.call(t, 0, after, "plan", "-f", "-", "--allow", "pool/plain")
	admin.call(t, 0, after, "apply", "-f", "-")
	admin.call(t, 0, "", "rollout", "plain")
	admin.call(t, 0, "", "wait", "nodepool/plain")
}
