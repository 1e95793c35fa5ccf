package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1 "github.com/ironpool-dev/ironpool/api/karpenter/v1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
)

// newerCRDs writes the CRDs of a later release to a file.
func newerCRDs(t *testing.T) string {
	var text []byte
	for _, crd := range fixture.Newer(crds.All()...) {
		text = fmt.Appendf(text, "%s---\n", testenv.Must(yaml.Marshal(crd))(t))
	}
	path := filepath.Join(t.TempDir(), "crds.yaml")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}

func TestTheClustersSchemaJudgesAnotherProjectsKind(t *testing.T) {
	plane := testplane.Start(t)
	t.Setenv("KUBECONFIG", plane.Kubeconfig)
	require.NoError(t, crds.Install(t.Context(), plane.Config, fixture.Newer(crds.All()...)...))
	definitions := newerCRDs(t)
	for resource, object := range map[schema.GroupVersionResource]string{
		karpenterv1.SchemeGroupVersion.WithResource("openshiftec2nodeclasses"): `{apiVersion: karpenter.hypershift.openshift.io/v1,
			kind: OpenshiftEC2NodeClass, metadata: {name: x}, spec: {future: soon}}`,
		osacv1alpha1.SchemeGroupVersion.WithResource("baremetalinstances"): `{apiVersion: osac.openshift.io/v1alpha1,
			kind: BareMetalInstance, metadata: {name: x, namespace: default}, spec: {hostType: small, templateID: noop, future: soon}}`,
	} {
		call(t, 1, object, "validate", "-f", "-")
		for _, command := range [][]string{{"validate", "--crds", definitions}, {"plan"}, {"apply"}} {
			stdout, stderr := call(t, 1, strings.Replace(object, "future", "futrue", 1), append(command, "-f", "-")...)
			require.Contains(t, stdout+stderr, "futrue")
			call(t, 0, object, append(command, "-f", "-")...)
		}
		stored := testenv.Must(dynamic.NewForConfigOrDie(plane.Config).Resource(resource).List(t.Context(), metav1.ListOptions{}))(t)
		testenv.RequireContains(t, stored.Items[0].Object["spec"], map[string]any{"future": "soon"})
	}

	definitionsClient := apiextensionsclient.NewForConfigOrDie(plane.Config).CustomResourceDefinitions()
	require.NoError(t, definitionsClient.Delete(t.Context(), "baremetalpools.osac.openshift.io", metav1.DeleteOptions{}))
	testenv.Eventually(t, func() error {
		return testenv.Gone(definitionsClient.Get(t.Context(), "baremetalpools.osac.openshift.io", metav1.GetOptions{}))
	})
	stdout, _ := call(t, 1, "", "crds", "--diff")
	require.Contains(t, stdout, "the cluster lacks the CRD baremetalpools.osac.openshift.io")
	require.Contains(t, stdout, "OpenshiftEC2NodeClass: this build lacks the field spec.future")
}

func TestDiffListsWhatEitherSideLacks(t *testing.T) {
	own, _ := call(t, 0, "", "crds")
	stdout, _ := call(t, 0, own, "crds", "--diff", "-")
	require.Equal(t, "no differences\n", stdout)

	changed := strings.NewReplacer(
		"- Halted\n", "- Paused\n", "  cpuOptions:\n", "  gpuOptions:\n", "default: 720h\n", "default: 1h\n", "maximum: 100\n", "maximum: 99\n",
		"- templateID\n", "- hostClass\n", "rule: self == oldSelf\n", "rule: self != oldSelf\n", "      status: {}\n", "",
	).Replace(own)
	stdout, _ = call(t, 1, changed, "crds", "--diff", "-")
	for _, difference := range []string{
		`BareMetalInstance: this build lacks the value "Paused" of spec.runStrategy`,
		`BareMetalInstance: the given CRD lacks the value "Halted" of spec.runStrategy`,
		"OpenshiftEC2NodeClass: this build lacks the field spec.gpuOptions",
		"OpenshiftEC2NodeClass: the given CRD lacks the field spec.cpuOptions",
		`OpenshiftNodePool: this build lacks the default "1h" of spec.template.spec.expireAfter`,
		"OpenshiftNodePool: the given CRD lacks the maximum 100 of spec.weight",
		"OpenshiftNodePool: the given CRD lacks the subresource status",
		"BareMetalInstance: this build lacks the required field hostClass of spec",
		`BareMetalInstance: this build lacks the rule "self != oldSelf"`,
	} {
		require.Contains(t, stdout, difference)
	}
}
