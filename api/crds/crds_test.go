package crds_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func ExampleAll() {
	for _, crd := range crds.All() {
		fmt.Println(crd.Name, crd.Spec.Scope)
	}
	// Output:
	// baremetalinstances.osac.openshift.io Namespaced
	// baremetalpools.osac.openshift.io Namespaced
	// osimagestreams.machineconfiguration.openshift.io Cluster
	// openshiftec2nodeclasses.karpenter.hypershift.openshift.io Cluster
	// openshiftnodepools.karpenter.hypershift.openshift.io Cluster
}

func ExampleInstall() {
	ctx := context.Background()
	cluster, err := fakecluster.New(fakecluster.Options{}) // stands for your cluster
	if err != nil {
		panic(err)
	}
	defer cluster.Close()
	fmt.Println(crds.Install(ctx, cluster.Config()))
	// Output: <nil>
}

func TestForeignKindsEqualUpstreams(t *testing.T) {
	for file, ours := range map[string]*apiextensionsv1.CustomResourceDefinition{
		"osimagestreams":                     crds.OSImageStream(),
		"baremetalpools":                     crds.BareMetalPool(),
		"openshiftec2nodeclasses-cpuoptions": crds.OpenshiftEC2NodeClass(),
	} {
		theirs := testenv.UpstreamCRD(t, file)
		require.Equal(t, testenv.SchemaFacts(theirs), testenv.SchemaFacts(ours))
		ours.Spec.Versions[0].Schema, theirs.Spec.Versions[0].Schema = nil, nil
		require.Equal(t, theirs.Spec, ours.Spec)
	}
}

// Ours may demand of an instance only what the schema with host types does, with a selector in place of the host type.
func TestBareMetalInstanceAcceptsWhatEitherHubDoes(t *testing.T) {
	ours, withHostTypes, withSelectors := crds.BareMetalInstance(), testplane.HostTypeHub.CRD(t), testplane.SelectorHub.CRD(t)
	beyond := func(crd *apiextensionsv1.CustomResourceDefinition, others ...*apiextensionsv1.CustomResourceDefinition) (found []string) {
		facts := sets.New(testenv.SchemaFacts(crd)...)
		for _, other := range others {
			facts.Delete(testenv.SchemaFacts(other)...)
		}
		for _, fact := range sets.List(facts) {
			if words := strings.Fields(fact); !strings.HasPrefix(fact, ".status.jobs") { // Only a hub with no restarts has that.
				found = append(found, words[0]+" "+words[1])
			}
		}
		return found
	}
	require.Equal(t, []string{".spec.hostType required"}, beyond(withHostTypes, ours))
	require.Equal(t, []string{".spec rule:", ".spec rule:", ".spec.networkClass type:"}, beyond(ours, withHostTypes, withSelectors))
	for _, fact := range beyond(ours, withHostTypes) {
		require.Regexp(t, `^\.(spec rule|spec\.networkClass|status\.(networking|ipDiscovery)Jobs)`, fact)
	}
	ours.Spec.Versions[0].Schema, withHostTypes.Spec.Versions[0].Schema = nil, nil
	require.Equal(t, withHostTypes.Spec, ours.Spec)
}

func TestEveryFieldIsDocumented(t *testing.T) {
	reference := string(testenv.Must(os.ReadFile("../../docs/reference/api.md"))(t))
	var check func(path string, schema apiextensionsv1.JSONSchemaProps)
	check = func(path string, schema apiextensionsv1.JSONSchemaProps) {
		if schema.Items != nil {
			schema = *schema.Items.Schema
		}
		for name, field := range schema.Properties {
			if path+name != "metadata" {
				require.NotEmpty(t, field.Description, path+name)
			}
			// The reference links to Kubernetes' own for a condition.
			if !strings.HasSuffix(path, "conditions.") {
				require.True(t, strings.Contains(reference, "| `"+name+"` "), "docs/reference/api.md lacks %s", path+name)
			}
			check(path+name+".", field)
		}
	}
	for _, crd := range allcrds.All() {
		check("", *crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	}
}

func TestInstallUpdatesOnlyOurOwn(t *testing.T) {
	ctx, plane := testenv.Context(t), testplane.Start(t)
	client := apiextensionsclient.NewForConfigOrDie(plane.Config).CustomResourceDefinitions()
	for _, crd := range crds.All() {
		crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Description = "theirs"
		testenv.Must(client.Create(ctx, crd, metav1.CreateOptions{}))(t)
	}
	require.NoError(t, crds.Install(ctx, plane.Config))
	require.NoError(t, crds.Install(ctx, plane.Config))
	for _, crd := range crds.All() {
		stored := testenv.Must(client.Get(ctx, crd.Name, metav1.GetOptions{}))(t)
		updated := stored.Spec.Versions[0].Schema.OpenAPIV3Schema.Description != "theirs"
		require.Equal(t, crd.Spec.Names.Kind == "OpenshiftNodePool", updated, crd.Name)
	}

	newer := crds.OSImageStream()
	newer.Spec.Versions[0].Name = "v2"
	require.NoError(t, crds.Install(ctx, plane.Config, newer))
}

func TestInstallLeavesAKindThatIsThereInAnotherVersion(t *testing.T) {
	ctx, plane := testenv.Context(t), testplane.Start(t)
	older := crds.OSImageStream()
	older.Spec.Versions[0].Name = "v1alpha1"
	require.NoError(t, crds.Install(ctx, plane.Config, older))
	require.NoError(t, crds.Install(ctx, plane.Config))

	cs := versioned.NewForConfigOrDie(plane.Config)
	testenv.Must(cs.KarpenterV1().OpenshiftEC2NodeClasses().List(ctx, metav1.ListOptions{}))(t)
	require.NoError(t, testenv.Gone(cs.MachineconfigurationV1().OSImageStreams().List(ctx, metav1.ListOptions{})))
}
