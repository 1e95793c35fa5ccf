package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

const (
	argoGroup      = "argoproj.io"
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	helmGroup      = "helm.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"
)

// toolObject is one of Argo CD's or Flux's, in the namespace tools. An edit changes its path.
func toolObject(group, kind, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {namespace: tools, %s}, spec: {path: before, %s}}", group, kind, metadata, spec)
}

func values(metadata string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {" + metadata + "}, data: {a: before}}"
}

func withEdit(manifest string) string { return strings.Replace(manifest, "before", "after", 1) }

func syncedByFlux(group, name string) string {
	return fmt.Sprintf("labels: {%[1]s/name: %[2]s, %[1]s/namespace: tools}", group, name)
}

func syncedByArgo(name string) string {
	return fmt.Sprintf(`annotations: {argocd.argoproj.io/tracking-id: "%s:g/K:n/o"}`, name)
}

func TestWhatAPoolIsSyncedThroughIsNotJudged(t *testing.T) {
	s := newSite(t)
	for group, kinds := range map[string][]string{
		argoGroup: {"Application", "ApplicationSet"}, kustomizeGroup: {"Kustomization"}, helmGroup: {"HelmRelease"}, sourceGroup: {"GitRepository", "HelmChart"},
	} {
		for _, kind := range kinds {
			s.serve(group, kind)
		}
	}
	s.sync(fixture.Flux, namespaceManifest("tools"))
	set := toolObject(argoGroup, "ApplicationSet", "name: set, "+syncedByArgo("root"), "")
	s.sync(fixture.Flux, set)
	sets := s.admin.Resource(schema.GroupVersionResource{Group: argoGroup, Version: "v1", Resource: "applicationsets"}).Namespace("tools")
	ownedBySet := fmt.Sprintf("ownerReferences: [{apiVersion: argoproj.io/v1, kind: ApplicationSet, name: set, uid: %q, controller: true}]",
		testenv.Must(sets.Get(t.Context(), "set", metav1.GetOptions{}))(t).GetUID())
	const release = ", annotations: {meta.helm.sh/release-name: other}"
	for _, chain := range []struct {
		pool, marks string
		feeders     []string
	}{
		{"argo", syncedByArgo("tools_fleet"), []string{
			toolObject(argoGroup, "Application", "name: fleet, "+ownedBySet, ""),
			set,
			toolObject(argoGroup, "Application", "name: root, "+syncedByArgo("root"), ""),
		}},
		{"flux", syncedByFlux(kustomizeGroup, "fleet"), []string{
			toolObject(kustomizeGroup, "Kustomization", "name: fleet, "+syncedByFlux(kustomizeGroup, "root"),
				"sourceRef: {kind: GitRepository, name: fleet}, postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}]}"),
			toolObject(kustomizeGroup, "Kustomization", "name: root", ""),
			toolObject(sourceGroup, "GitRepository", "name: fleet", "include: [{repository: {name: included}}]"),
			toolObject(sourceGroup, "GitRepository", "name: included", ""),
			values("namespace: tools, name: variables, " + syncedByFlux(kustomizeGroup, "settings")),
			toolObject(kustomizeGroup, "Kustomization", "name: settings", ""),
		}},
		{"helm", syncedByFlux(helmGroup, "fleet") + release, []string{
			toolObject(helmGroup, "HelmRelease", "name: fleet", "chart: {spec: {sourceRef: {kind: GitRepository, name: charts}}}, valuesFrom: [{kind: ConfigMap, name: values}]"),
			toolObject(sourceGroup, "GitRepository", "name: charts", ""),
			values("namespace: tools, name: values"),
		}},
		{"chart", syncedByFlux(helmGroup, "by-chart") + release, []string{
			toolObject(helmGroup, "HelmRelease", "name: by-chart", "chartRef: {kind: HelmChart, name: chart}"),
			toolObject(sourceGroup, "HelmChart", "name: chart", "chart: pools, sourceRef: {kind: GitRepository, name: of-chart}"),
			toolObject(sourceGroup, "GitRepository", "name: of-chart", ""),
		}},
	} {
		for _, feeder := range chain.feeders {
			s.sync(fixture.Flux, feeder)
			s.gate(0, withEdit(feeder), "--base", s.file(feeder))
		}
		s.sync(fixture.Flux, annotated(ec2Pool(chain.pool, "", ""), chain.marks))
		for _, feeder := range chain.feeders {
			base := s.file(feeder)
			s.gate(0, feeder, "--base", base)
			require.Contains(t, s.gate(3, withEdit(feeder), "--base", base), "OpenshiftNodePool/"+chain.pool+" is synced through it")
			s.gate(3, "", "--base", base)
		}
	}

	root := toolObject(kustomizeGroup, "Kustomization", "name: root", "")
	s.gate(0, toolObject(kustomizeGroup, "Kustomization", "name: root, labels: {a: b}", "interval: 1m"), "--base", s.file(root))
	anywhere := strings.Replace(root, "namespace: tools, ", "", 1)
	s.gate(3, withEdit(anywhere), "--base", s.file(anywhere))
	s.gate(3, "", "--base", s.file(anywhere))
	s.gate(0, annotated(anywhere, "labels: {a: b}"), "--base", s.file(anywhere))
	for _, unrelated := range []string{
		toolObject(argoGroup, "Application", "name: web", ""), toolObject(sourceGroup, "GitRepository", "name: web", ""), strings.Replace(root, "tools", "default", 1), values("namespace: tools, name: web"),
	} {
		s.sync(fixture.Flux, unrelated)
		s.gate(0, withEdit(unrelated), "--base", s.file(unrelated))
		s.gate(0, "", "--base", s.file(unrelated))
	}

	// With no base the cluster is asked, and a dry run that is refused shows no changes.
	s.user = user(s.Kubeconfig)
	s.gate(0, root)
	refused := strings.Replace(withEdit(root), "name: root", "name: root, labels: {a: '${FILLED_IN}'}", 1)
	require.Contains(t, s.gate(3, refused), "OpenshiftNodePool/flux is synced through it")
}

func TestAChainThatCannotBeFollowed(t *testing.T) {
	s := newSite(t)
	s.sync(fixture.Flux, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: fleet-only},
		rules: [{apiGroups: [karpenter.hypershift.openshift.io, karpenter.sh, karpenter.k8s.aws, osac.openshift.io, fulfillment.ironpool.dev], resources: ["*"], verbs: [get, list]}]}`)
	s.sync(fixture.Flux, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: fleet-only},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fleet-only}, subjects: [{kind: User, name: narrow}]}`)
	s.sync(fixture.Flux, annotated(ec2Pool("p", "", ""), syncedByArgo("fleet")))
	parent, source := toolObject(argoGroup, "Application", "name: root", ""), toolObject(sourceGroup, "GitRepository", "name: web", "")
	require.Contains(t, s.gate(3, withEdit(parent), "--base", s.file(parent)), "is not in this cluster")
	s.gate(0, annotated(parent, "labels: {a: b}"), "--base", s.file(parent))
	s.serve(argoGroup, "Application")
	require.Contains(t, s.gate(3, withEdit(parent), "--base", s.file(parent)), "is not in this cluster")

	_, kubeconfig, err := s.User("narrow")
	require.NoError(t, err)
	s.user = user(kubeconfig)
	require.Contains(t, s.gate(3, withEdit(parent), "--base", s.file(parent)), `cannot list resource "applications"`)
	s.gate(0, together(source, parent), "--base", s.file(source))
	s.gate(0, withEdit(source), "--base", s.file(source))
}

func TestTheBaseShowsTheValuesOfAReleaseElsewhere(t *testing.T) {
	s := newSite(t)
	s.sync(fixture.Flux, namespaceManifest("tools"))
	s.sync(fixture.Flux, annotated(ec2Pool("p", "", ""), syncedByFlux(helmGroup, "fleet")+", annotations: {meta.helm.sh/release-name: fleet}"))
	release, its := toolObject(helmGroup, "HelmRelease", "name: fleet", "valuesFrom: [{kind: ConfigMap, name: values}]"), values("namespace: tools, name: values")
	s.sync(fixture.Flux, its)
	require.Contains(t, s.gate(3, together(release, withEdit(its)), "--base", s.file(together(release, its))), "OpenshiftNodePool/p is synced through it")
}

func TestAValueThatFluxHasFilledInIsNotPrinted(t *testing.T) {
	s := newSite(t)
	s.serve(helmGroup, "HelmRelease")
	s.sync(fixture.Flux, namespaceManifest("tools"))
	s.sync(fixture.Flux, toolObject(helmGroup, "HelmRelease", "name: web", "values: {password: hidden}"))
	file := toolObject(helmGroup, "HelmRelease", "name: web", "values: {password: '${PASSWORD}'}")
	require.NotContains(t, s.gate(0, withEdit(file)), "hidden")
	s.user = user(s.Kubeconfig)
	require.NotContains(t, s.gate(0, withEdit(file), "--base", s.file(file)), "hidden")
}

func TestOfflineAnySyncerMaySyncAPool(t *testing.T) {
	files := map[string]string{
		"release.yaml": toolObject(helmGroup, "HelmRelease", "name: fleet", "valuesFrom: [{kind: ConfigMap, name: values}]"),
		"values.yaml":  values("name: values"),
		"set.yaml":     toolObject(argoGroup, "ApplicationSet", "name: set", ""),
	}
	c := newCheckout(t, files)
	c.write(map[string]string{"new.yaml": toolObject(argoGroup, "Application", "name: new", "")})
	c.offline(0)
	for name, text := range files {
		for _, change := range []string{withEdit(text), ""} {
			c.write(map[string]string{name: change})
			require.Contains(t, c.offline(3), "only the cluster shows")
		}
		c.write(files)
	}
}
