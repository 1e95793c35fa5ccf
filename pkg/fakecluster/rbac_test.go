package fakecluster_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

const (
	rbac         = "/apis/rbac.authorization.k8s.io/v1"
	roles        = rbac + "/namespaces/default/roles"
	roleBindings = rbac + "/namespaces/default/rolebindings"
	worker       = "system:serviceaccount:default:worker"
)

func role(kind, name, rest string) string {
	return fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s}, %s}", kind, name, rest)
}

func binding(kind, name string) string {
	return role("RoleBinding", name, fmt.Sprintf("roleRef: {kind: %s, name: %s}, subjects: [{kind: ServiceAccount, name: worker}]", kind, name))
}

var rbacScript = []line{
	{"", "POST", "/api/v1/namespaces/default/serviceaccounts", "{metadata: {name: worker}}", "201"},
	{"", "POST", configMaps, yamlConfigMap("mine", ""), "201"},
	{"", "POST", roles, role("Role", "own", `rules: [
		{apiGroups: [""], resources: [configmaps], resourceNames: [mine], verbs: [get]},
		{apiGroups: [""], resources: [configmaps, pods/status], verbs: [patch]},
		{apiGroups: [karpenter.hypershift.openshift.io, osac.openshift.io], resources: ["*"], verbs: [patch]},
		{apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [create]},
		{apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: [view], verbs: [bind]}]`), "201"},
	{worker, "GET", configMaps + "/mine", "", `403.*User ..` + worker + `.. cannot get resource ..configmaps.. in API group .... in the namespace ..default`},
	{"", "POST", roleBindings, binding("Role", "own"), "201"},

	{worker, "GET", "/apis/apps/v1", "", "200"},
	{worker, "GET", configMaps + "/mine", "", "200"},
	{worker, "GET", configMaps + "/other", "", "403"},
	{worker, "GET", configMaps, "", "403"},
	{worker, "GET", "/api/v1/namespaces/kube-public/configmaps/mine", "", "403"},
	{worker, "MERGE", "/api/v1/namespaces/default/pods/p/status", "{}", "404"},
	{worker, "MERGE", "/api/v1/namespaces/default/pods/p", "{}", "403"},
	{worker, "APPLY", configMaps + "/mine?fieldManager=me", yamlConfigMap("mine", ""), "200"},
	{worker, "APPLY", configMaps + "/new?fieldManager=me", yamlConfigMap("new", ""), "403"},

	{worker, "POST", roles, role("Role", "less", `rules: [{apiGroups: [""], resources: [configmaps], verbs: [patch]}]`), "201"},
	{worker, "POST", roles, role("Role", "more", `rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]`), "403.*not currently held"},
	{worker, "POST", roleBindings, binding("ClusterRole", "cluster-admin"), "403.*not currently held"},
	{worker, "POST", roleBindings, binding("Role", "less"), "201"},
	{worker, "POST", roleBindings + dryRun, binding("ClusterRole", "view"), "201"},

	{worker, "POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", "spec: {resourceAttributes: {namespace: default, verb: patch, resource: configmaps}}", `201.*"allowed":true`},
	{"", "POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", "spec: {user: '" + worker + "', resourceAttributes: {verb: delete, resource: nodes}}", `201.*"allowed":false`},
}

func TestRolesAndTokens(t *testing.T) {
	onBoth(t, func(t *testing.T, admin *rest.Config) {
		play(t, admin, rbacScript)

		accounts := kubernetes.NewForConfigOrDie(admin).CoreV1().ServiceAccounts("default")
		config := rest.AnonymousClientConfig(admin)
		config.Transport = admin.Transport
		config.BearerToken = testenv.Must(accounts.CreateToken(t.Context(), "worker", &authenticationv1.TokenRequest{}, metav1.CreateOptions{}))(t).Status.Token
		play(t, config, []line{{"", "GET", configMaps + "/mine", "", "200"}, {"", "GET", configMaps, "", "403.*" + worker}})
		config.BearerToken += "x"
		play(t, config, []line{{"", "GET", configMaps + "/mine", "", "401"}})
	})
}

func TestAggregationAndTheReportOnRights(t *testing.T) {
	cluster := fakecluster.Start(t, fakecluster.Options{Objects: []runtime.Object{fixture.Instance("i")}})
	const instances = "/apis/osac.openshift.io/v1alpha1/namespaces/default/baremetalinstances"
	play(t, cluster.Config(), []line{
		{"", "POST", roleBindings, binding("ClusterRole", "admin"), "201"},
		{worker, "GET", instances, "", "403"},
		{"", "POST", rbac + "/clusterroles", `{metadata: {name: hosts, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}},
			rules: [{apiGroups: [osac.openshift.io], resources: [baremetalinstances], verbs: [list]}]}`, "201"},
		{worker, "GET", instances, "", "200"},
		{"", "DELETE", roleBindings + "/admin", "", "200"},

		{"", "POST", roles, role("Role", "r", "rules: [{apiGroups: [osac.openshift.io], resources: [baremetalinstances], verbs: [patch, delete]}]"), "201"},
		{"", "POST", roleBindings, binding("Role", "r"), "201"},
		{worker, "APPLY", instances + "/new?fieldManager=me", `{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, metadata: {name: new},
			spec: {hostType: a, templateID: b, externalHostID: ""}}`, "403"},
	})
	require.Equal(t, "["+worker+": create baremetalinstances.osac.openshift.io default/new "+worker+": list baremetalinstances.osac.openshift.io default]",
		fmt.Sprint(cluster.DeniedRights()))
	require.Equal(t, "[Role default/r: delete baremetalinstances.osac.openshift.io]", fmt.Sprint(cluster.UnusedRights()))
}

func TestAServedClusterTakesOnlyItsOwnTokens(t *testing.T) {
	cluster := fakecluster.Start(t, fakecluster.Options{Objects: []runtime.Object{&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}}})
	config := testenv.Must(clientcmd.BuildConfigFromFlags("", cluster.Serve(t)))(t)
	accounts := kubernetes.NewForConfigOrDie(config).CoreV1().ServiceAccounts("default")
	token := testenv.Must(accounts.CreateToken(t.Context(), "worker", &authenticationv1.TokenRequest{}, metav1.CreateOptions{}))(t).Status.Token
	for text, want := range map[string]string{"": "401", "guess": "401", token: "403"} {
		config.BearerToken = text
		play(t, config, []line{{"", "GET", configMaps, "", want}})
	}
	require.Equal(t, worker, cluster.Requests()[1].User)
}

func TestAUserNeedsTheRightToImpersonate(t *testing.T) {
	play(t, fakecluster.Start(t, fakecluster.Options{}).ConfigFor("someone"), []line{{"admin", "GET", configMaps, "", "403.*cannot impersonate"}})
}
