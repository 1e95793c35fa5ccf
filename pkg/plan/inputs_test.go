package plan_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/status"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/controllers/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	return testenv.Decode[unstructured.Unstructured](t, manifest)
}

func onOpenShift(t *testing.T) *controlplane.Plane {
	plane, ctx := testplane.Start(t), testenv.Context(t)
	require.NoError(t, crds.Install(ctx, plane.Config))
	require.NoError(t, plane.BecomeOpenShift(ctx))
	require.NoError(t, plane.Apply(ctx, controlplane.MachineConfigPool("other", "rhel-9")))
	require.NoError(t, plane.Apply(ctx, controlplane.Stub("other", strings.Replace(simulate.IgnitionStub("worker"), "3.4.0", "3.5.0", 1))))
	require.NoError(t, plane.StartKarpenter(ctx, simulate.KarpenterOptions{BootKWOK: controlplane.BootByLabel}))
	plane.Go(func(ctx context.Context) error {
		return nodepool.Run(ctx, plane.Config, nodepool.Options{Region: controlplane.Region, NoAdmissionPolicy: true})
	})
	return plane
}

// requirePredicted checks that the plan names the claims of these pools, and that Karpenter replaces just those.
// A pool's status does not say which of its inputs it has seen, so this waits for the claims themselves to go.
func requirePredicted(
	t *testing.T,
	plane *controlplane.Plane,
	old sets.Set[string],
	after []*unstructured.Unstructured,
	pools ...string,
) sets.Set[string] {
	t.Helper()
	predicted := predict(t, plane, after)
	var named []string
	for claim := range predicted {
		named = append(named, claim[:strings.LastIndex(claim, "-")])
	}
	require.ElementsMatch(t, pools, named)
	now := settle(t, plane, after)
	testenv.Eventually(t, func() error {
		now = settle(t, plane, nil)
		return testenv.Want(sets.List(now.Intersection(predicted)), nil)
	})
	require.Equal(t, sets.List(predicted), sets.List(old.Difference(now)))
	return now
}

func TestPlanPredictsWhatClassesAndConfigMapsReplace(t *testing.T) {
	t.Parallel()
	plane := onOpenShift(t)
	const setting, ownImage = "\n  tags: {team: blue}", "\n  userData: unused"
	plain := func(name string) string { return controlplane.PlainClass(name, simulate.AMI("rhel-9", "amd64", 0)) }
	base := controlplane.BaseClass
	config := func(name, kind string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {config: 'kind: %s'}}", name, kind)
	}
	poolOn := func(name, input, stream string) *unstructured.Unstructured {
		p := controlplane.EC2Pool(name, name, 1)
		if strings.Contains(input, "ConfigMap") {
			p = controlplane.StaticPool(name, 1)
			p.Spec.Config = []karpenterv1beta1.ConfigMapReference{{Name: name}}
		}
		p.Spec.OSImageStream.Name = stream
		return testenv.Must(convert.Unstructured(p))(t)
	}

	var before, after []*unstructured.Unstructured
	var replaced []string
	for _, c := range []struct {
		name, before, after, stream string
		replaces                    bool
	}{
		{"a", plain("a"), plain("a") + setting, "rhel-9", true},
		{"b", plain("b"), base("b"), "rhel-9", false},
		{"c", plain("c"), base("c"), "rhel-10", true},
		{"d", base("d"), base("d") + setting, "rhel-9", true},
		{"e", base("e"), base("e") + ownImage, "rhel-9", false},
		{"f", base("f"), base("f"), "rhel-10", true},
		{"g", base("g"), strings.Replace(base("g"), "rhel-9=worker", "rhel-9=other", 1), "rhel-9", true},
		{"h", base("h"), strings.Replace(base("h"), "rhel-10=worker-10", "rhel-10=other", 1), "rhel-9", false},
		{"i", config("i", "A"), config("i", "B"), "rhel-9", true},
		{"j", config("j", "A"), config("j", "A"), "rhel-9", false},
		{"k", base("k"), strings.Replace(base("k"), "rhel-9=worker,rhel-10=worker-10", "none", 1), "rhel-9", true},
	} {
		before = append(before, parse(t, c.before), poolOn(c.name, c.before, "rhel-9"))
		after = append(after, parse(t, c.after), poolOn(c.name, c.after, c.stream))
		if c.replaces {
			replaced = append(replaced, c.name)
		}
	}
	now := requirePredicted(t, plane, settle(t, plane, before), after, replaced...)

	images := []*unstructured.Unstructured{parse(t, controlplane.BootImages(metav1.NamespaceDefault, "5.0.1", 2))}
	requirePredicted(t, plane, now, images, "c", "d", "e", "f", "g", "h")
}

func TestPlanPredictsWhatAChangeUnblocks(t *testing.T) {
	t.Parallel()
	plane, ctx := onOpenShift(t), testenv.Context(t)
	applier, gate := testenv.Must(ssa.NewForConfig(plane.Config))(t), testenv.Must(status.NewForConfig(plane.Config))(t)
	poolOn := func(name, stream, budget string) *unstructured.Unstructured {
		p := controlplane.EC2Pool(name, name, 1)
		p.Spec.OSImageStream.Name, p.Spec.Disruption.Budgets[0].Nodes = stream, budget
		return testenv.Must(convert.Unstructured(p))(t)
	}
	plain, base := controlplane.PlainClass("a", simulate.AMI("rhel-9", "amd64", 0)), controlplane.BaseClass("b")
	old := settle(t, plane, []*unstructured.Unstructured{
		parse(t, plain), poolOn("a", "", "0"),
		parse(t, strings.Replace(base, ",rhel-10=worker-10", "", 1)), poolOn("b", "rhel-9", "1"),
	})

	// Pool a is kept by its budget from following its class, and b by its class from moving.
	for _, object := range []*unstructured.Unstructured{parse(t, plain+"\n  tags: {team: blue}"), poolOn("b", "rhel-10", "1")} {
		testenv.Must(applier.ApplyObject(ctx, object, asTest))(t)
	}
	testenv.Eventually(t, func() error {
		pools := testenv.Must(gate.Look(ctx, status.Selection{}))(t).Pools
		return testenv.Want(pools[0].Failed && pools[1].Failed, true)
	})
	after := []*unstructured.Unstructured{poolOn("a", "", "1"), parse(t, base)}
	require.Equal(t, old, predict(t, plane, after))
}
