package plan_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/plan"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// textEdit replaces a part of the manifests of a plain NodePool and its class.
type textEdit struct{ old, text string }

func textEdits() []textEdit {
	const inClass, inTemplate = "  role: worker\n", "      nodeClassRef:"
	class := func(line string) textEdit { return textEdit{inClass, inClass + "  " + line + "\n"} }
	template := func(line string) textEdit { return textEdit{inTemplate, "      " + line + "\n" + inTemplate} }
	image, newer, forArm := simulate.AMI("rhel-9", "amd64", 1), simulate.AMI("rhel-9", "amd64", 2), simulate.AMI("rhel-9", "arm64", 1)
	return []textEdit{
		class("tags: {team: blue}"),
		class("ipPrefixCount: 1"),
		class("metadataOptions: {httpTokens: required}"),
		class("metadataOptions: {httpTokens: optional}"),
		{"1Ti", "1024Gi"},
		{"1Ti", "2Ti"},
		{image, newer},
		{"{id: " + image + "}", "{id: " + image + "}, {id: " + newer + "}"},
		{"{id: " + image + "}", "{id: " + forArm + "}, {id: " + image + "}"},
		{"{id: subnet-1}", "{id: subnet-2}, {id: subnet-1}"},
		{"{id: subnet-1}", "{id: subnet-3}"},
		{"{id: sg-1}", "{id: sg-1}, {id: sg-2}"},
		template("expireAfter: 43200m"),
		template("expireAfter: 100h"),
		template("taints: [{key: batch, effect: NoSchedule}]"),
		{"[test-zone-a, test-zone-b]", "[test-zone-c, test-zone-b, test-zone-a]"},
		{"[test-zone-a, test-zone-b]", "[test-zone-a]"},
		{"[test-zone-a, test-zone-b]", "[test-zone-c]"},
		{"  replicas: 2\n", "  replicas: 2\n  limits: {nodes: 9}\n"},
	}
}

// plainManifests has a budget of 0, so that a drifted node stays to be counted.
func plainManifests(name string) string {
	return controlplane.PlainClass(name, simulate.AMI("rhel-9", "amd64", 1)) + fmt.Sprintf(`
  blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 1Ti}}]
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: %s}
spec:
  replicas: 2
  disruption: {consolidateAfter: 0s, budgets: [{nodes: "0"}]}
  template:
    spec:
      requirements:
        - {key: node.kubernetes.io/instance-type, operator: In, values: [c-1x-amd64-linux]}
        - {key: topology.kubernetes.io/zone, operator: In, values: [test-zone-a, test-zone-b]}
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: %[1]s}
---`, name)
}

// randomlyEdited makes every edit alone, and then pairs of them.
func randomlyEdited(manifests string, seed int) string {
	all, random := textEdits(), rand.New(rand.NewPCG(uint64(seed), 1))
	chosen := []textEdit{all[seed%len(all)]}
	if other := all[random.IntN(len(all))]; seed >= len(all) && strings.Split(other.text, ": {")[0] != strings.Split(chosen[0].text, ": {")[0] && other.old != chosen[0].old {
		chosen = append(chosen, other)
	}
	for _, edit := range chosen {
		manifests = strings.Replace(manifests, edit.old, edit.text, 1)
	}
	return manifests
}

func TestBothPlansForetellWhatDriftsInPlainNodePools(t *testing.T) {
	t.Parallel()
	plane, ctx := testplane.Start(t), testenv.Context(t)
	require.NoError(t, plane.StartKarpenter(ctx, simulate.KarpenterOptions{}))
	var before, after string
	for seed := range *stories {
		manifests := plainManifests(fmt.Sprint("p", seed))
		before, after = before+manifests, after+randomlyEdited(manifests, seed)
	}
	applier := testenv.Must(ssa.NewForConfig(plane.Config))(t)
	testenv.Must(applier.ApplyManifest(ctx, "before", strings.NewReader(before), asTest))(t)
	awaitNodes(t, plane)

	base := filepath.Join(t.TempDir(), "base.yaml")
	require.NoError(t, os.WriteFile(base, []byte(before), 0o600))
	// Each plan gives the claims that surely drift, and those that may.
	client := testenv.Must(karpenter.NewForConfig(plane.Config))(t)
	claims := testenv.Must(client.NodeClaims().List(ctx, metav1.ListOptions{}))(t).Items
	foretell := func(isOffline bool) (sure, possible sets.Set[string]) {
		sure, possible = sets.New[string](), sets.New[string]()
		options := plan.Options{Files: []string{"-"}, Stdin: strings.NewReader(after), Base: []string{base}, Offline: isOffline}
		report := testenv.Must(plan.Make(ctx, plane.Config, options))(t)
		require.ErrorIs(t, report.Err(), plan.ErrNotAllowed)
		for _, entry := range report.Entries {
			for _, detail := range entry.Details {
				for _, claim := range claims {
					if slices.Contains(detail.NodeClaims, claim.Name) || (isOffline && claim.Labels[karpv1.NodePoolLabelKey] == entry.Name) {
						possible.Insert(claim.Name)
						if !detail.May {
							sure.Insert(claim.Name)
						}
					}
				}
			}
		}
		return sure, possible
	}
	sure, possible := foretell(false)
	sureOffline, possibleOffline := foretell(true)
	require.Less(t, possibleOffline.Len(), len(claims)*5/6, "harmless edits must be common")
	require.Greater(t, sureOffline.Len(), len(claims)/4, "and so must be definite answers")

	testenv.Must(applier.ApplyManifest(ctx, "after", strings.NewReader(after), asTest))(t)
	drifted := sets.New[string]()
	// Karpenter looks at every claim of a class that is edited, but at its own pace. So this makes it look twice more.
	for round := range 3 {
		for _, claim := range claims {
			touch := fmt.Appendf(nil, `{"metadata":{"annotations":{"round":"%d"}}}`, round)
			testenv.Must(client.NodeClaims().Patch(ctx, claim.Name, types.MergePatchType, touch, metav1.PatchOptions{}))(t)
		}
		testenv.Eventually(t, func() error {
			for _, claim := range testenv.Must(client.NodeClaims().List(ctx, metav1.ListOptions{}))(t).Items {
				if drift.IsMarked(&claim) {
					drifted.Insert(claim.Name)
				}
			}
			return testenv.Want(sets.List(sure.Union(sureOffline).Difference(drifted)), nil)
		})
	}
	require.Empty(t, sets.List(drifted.Difference(possible)))
	require.Empty(t, sets.List(drifted.Difference(possibleOffline)))
}

func TestWiderConsolidationMayRemoveNodes(t *testing.T) {
	nodePool := func(disruption string) *unstructured.Unstructured {
		return parse(t, "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: p}, spec: {disruption: {"+disruption+"},"+
			"template: {spec: {requirements: [], nodeClassRef: {group: g, kind: K, name: c}}}}}")
	}
	claim := parse(t, "{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: c, labels: {karpenter.sh/nodepool: p}},"+
		"spec: {requirements: [], nodeClassRef: {group: g, kind: K, name: c}}}")
	const whenEmpty = "consolidateAfter: 1m, consolidationPolicy: WhenEmpty"
	for _, c := range []struct {
		before, after string
		mayRemove     bool
	}{
		{"consolidateAfter: Never", "consolidateAfter: 0s", true},
		{whenEmpty, "consolidateAfter: 1m", true},
		{`consolidateAfter: 1m, budgets: [{nodes: "0", reasons: [Underutilized]}]`, "consolidateAfter: 1m", true},
		{"consolidateAfter: 1m", whenEmpty, false},
		{"consolidateAfter: 5m", "consolidateAfter: 1m", false},
		{"consolidateAfter: Never", `consolidateAfter: 0s, budgets: [{nodes: "0"}]`, false},
	} {
		config := fakecluster.Start(t, fakecluster.Options{CRDs: simulate.KarpenterCRDs(), Objects: []runtime.Object{claim}}).Config()
		testenv.Must(testenv.Must(ssa.NewForConfig(config))(t).ApplyObject(t.Context(), nodePool(c.before), asTest))(t)
		report := testenv.Must(plan.Make(t.Context(), config, plan.Options{Objects: []*unstructured.Unstructured{nodePool(c.after)}}))(t)
		require.Empty(t, report.Entries[0].Errors)
		require.Equal(t, c.mayRemove, slices.Contains(report.Entries[0].Effects, plan.RemovesNodes), c)
	}
}
