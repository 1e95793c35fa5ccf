package karpenter_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	karpapis "sigs.k8s.io/karpenter/pkg/apis"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

// only returns the facts about the spec that one schema has and another lacks.
func only(in, notIn *apiextensionsv1.CustomResourceDefinition) []string {
	others := testenv.SchemaFacts(notIn)
	return slices.DeleteFunc(testenv.SchemaFacts(in), func(fact string) bool {
		return !strings.HasPrefix(fact, ".spec") || slices.Contains(others, fact)
	})
}

func TestSchemaDiffersFromKarpentersOnlyOnPurpose(t *testing.T) {
	theirs, ours := testenv.Decode[apiextensionsv1.CustomResourceDefinition](t, string(karpapis.NodePoolCRD)), crds.OpenshiftNodePool()
	require.Equal(t, []string{
		`.spec.disruption.budgets[].reasons[] enum: ["Underutilized","Empty","Drifted"]`, // Karpenter 1.15 adds Unhealthy.
		".spec.disruption.consolidateAfter required",
		".spec.template.metadata.labels maxProperties: 100",
		`.spec.template.metadata.labels x-kubernetes-map-type: "atomic"`,
		".spec.template.spec.requirements required",
	}, only(theirs, ours), "Karpenter has a field or a rule that we lack")

	var stricter []string
	for _, fact := range only(ours, theirs) {
		if words := strings.Fields(fact); !strings.HasPrefix(fact, ".spec.config") && !strings.HasPrefix(fact, ".spec.osImageStream") {
			stricter = append(stricter, words[0]+" "+words[1])
		}
	}
	require.Equal(t, []string{
		".spec.disruption.budgets[].duration rule:",
		".spec.disruption.budgets[].reasons[] enum:",
		".spec.disruption.consolidateAfter default:",
		".spec.disruption.consolidateAfter rule:",
		".spec.limits.* pattern:",
		".spec.template.metadata.labels maxProperties:",
		".spec.template.metadata.labels x-kubernetes-map-type:",
		".spec.template.spec.expireAfter rule:",
		".spec.template.spec.requirements default:",
		".spec.template.spec.requirements[].minValues format:",
		".spec.template.spec.startupTaints[].timeAdded pattern:",
		".spec.template.spec.taints[].timeAdded pattern:",
		".spec.template.spec.terminationGracePeriod rule:",
	}, stricter)
}

func jsonPaths(prefix string, t reflect.Type) (paths []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			paths = append(append(paths, prefix+name), jsonPaths(prefix+name+".", field.Type)...)
		}
	}
	return paths
}

func TestWeHaveEveryFieldOfKarpentersStructs(t *testing.T) {
	theirs := jsonPaths("", reflect.TypeFor[karpv1.NodePoolSpec]())
	require.Contains(t, theirs, "template.spec.requirements.minValues")
	require.Subset(t, jsonPaths("", reflect.TypeFor[karpenterv1beta1.OpenshiftNodePoolSpec]()), theirs)
}
