package audit_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/audit"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

var policy = audit.Policy{ImageIDs: []string{"ami-good"}, ImageNames: []audit.NamePattern{{Owner: "amazon", Pattern: "os-1.3?-fips-*"}}}

func ExamplePolicy_Validate() {
	fmt.Println(audit.Policy{ImageNames: []audit.NamePattern{{Pattern: "*-fips-*"}}}.Validate())
	// Output: the name pattern "*-fips-*" needs one owner, and has ""
}

func ExampleRun() {
	ctx := context.Background()
	documents, err := manifest.Read("pool.yaml", strings.NewReader(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general},
		spec: {template: {spec: {requirements: [], nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: fips}}}}}`))
	if err != nil {
		panic(err)
	}
	options := fakecluster.Options{CRDs: simulate.KarpenterCRDs(), Objects: []runtime.Object{documents[0].Object}}
	cluster, err := fakecluster.New(options) // stands for your cluster
	if err != nil {
		panic(err)
	}
	defer cluster.Close()

	report, err := audit.Run(ctx, cluster.Config(), audit.Policy{ImageIDs: []string{"ami-0123456789abcdef0"}})
	fmt.Println(report.Passed(), report.Pools, err)
	// Output: false [{general EC2NodeClass.karpenter.k8s.aws/fips [the node class does not exist]}] <nil>
}

func TestAudit(t *testing.T) {
	ctx, plane := testenv.Context(t), testplane.Start(t)
	_, err := audit.Run(ctx, plane.Config, policy)
	require.ErrorContains(t, err, "list NodePools")
	require.NoError(t, crds.Install(ctx, plane.Config, testenv.EC2NodeClassCRD(t)))
	require.NoError(t, plane.InstallKarpenterCRDs(ctx))
	require.False(t, testenv.Must(audit.Run(ctx, plane.Config, policy))(t).Passed(), "no pools")

	want := map[string]string{}
	pool := func(name, group, kind, class, finding string) {
		require.NoError(t, plane.Apply(ctx, fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s},
			spec: {template: {spec: {requirements: [], nodeClassRef: {group: %s, kind: %s, name: %s}}}}}`, name, group, kind, class)))
		want[name] = finding
	}
	class := func(name, terms, resolved, finding string) {
		require.NoError(t,
			plane.Apply(ctx, fmt.Sprintf(`{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: %s}, spec: {role: r,
			amiFamily: Bottlerocket, subnetSelectorTerms: [{id: subnet-1}], securityGroupSelectorTerms: [{id: sg-1}], amiSelectorTerms: [%s]}}`, name, terms)),
		)
		classes := dynamic.NewForConfigOrDie(plane.Config).
			Resource(schema.GroupVersionResource{Group: "karpenter.k8s.aws", Version: "v1", Resource: "ec2nodeclasses"})
		status := []byte(`{"status":{"amis":[` + resolved + `]}}`)
		testenv.Must(classes.Patch(ctx, name, types.MergePatchType, status, metav1.PatchOptions{}, "status"))(t)
		pool(name, "karpenter.k8s.aws", "EC2NodeClass", name, finding)
	}
	const fips, named = "{owner: amazon, name: os-1.34-fips-x86-*}", `{"id":"ami-1","name":"os-1.34-fips-x86-v1","requirements":[]}`
	class("good", fips+", {id: ami-good}", named+`,{"id":"ami-good","requirements":[]}`, "")
	require.NoError(t, plane.Apply(ctx, "{apiVersion: v1, kind: Node, metadata: {name: bootstrap}}\n---\n"+
		"{apiVersion: v1, kind: Node, metadata: {name: pooled, labels: {karpenter.sh/nodepool: good}}}"))
	report := testenv.Must(audit.Run(ctx, plane.Config, policy))(t)
	require.True(t, report.Passed(), "%+v", report)
	require.Equal(t, []string{"bootstrap"}, report.UncoveredNodes)

	class("alias", "{alias: bottlerocket@v1.64.0}", "", "standard image")
	class("one-of-two", fips+", {id: ami-bad}", "", "amiSelectorTerms[1]")
	class("no-owner", "{name: os-1.34-fips-x86-*}", "", "has no owner")
	class("other-owner", "{owner: self, name: os-1.34-fips-x86-*}", "", "not approved")
	class("wider", "{owner: amazon, name: os-1.3*-fips-*}", "", "not approved")
	class("tags", "{tags: {fips: x}}", "", "tags")
	class("parameter", "{ssmParameter: /fips}", "", "SSM")
	class("resolved", fips, `{"id":"ami-2","name":"os-1.34-x86-v1","requirements":[]}`, "status.amis[0]")
	class("name-alone", "{id: ami-good}", named, "status.amis[0]")
	pool("missing", "karpenter.k8s.aws", "EC2NodeClass", "missing", "does not exist")
	pool("group", "example.com", "EC2NodeClass", "good", "does not exist")
	pool("kind", "karpenter.k8s.aws", "ec2nodeclass", "good", "does not exist")
	pool("not-ec2", "karpenter.sh", "NodePool", "good", "only an EC2NodeClass")
	report = testenv.Must(audit.Run(ctx, plane.Config, policy))(t)
	require.False(t, report.Passed())
	require.Len(t, report.Pools, len(want))
	for _, got := range report.Pools {
		require.Equal(t, want[got.Name] == "", len(got.Findings) == 0, got.Name)
		require.Contains(t, fmt.Sprint(got.Findings), want[got.Name], got.Name)
	}

	require.NoError(t, plane.Apply(ctx, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r},
		rules: [{apiGroups: ["", karpenter.sh], resources: [nodes, nodepools], verbs: [list]}]}`+"\n---\n"+
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: r},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: r}, subjects: [{kind: User, name: limited}]}`))
	limited, _, err := plane.User("limited")
	require.NoError(t, err)
	_, err = audit.Run(ctx, limited, policy)
	require.True(t, apierrors.IsForbidden(err), "%v", err)
}
