//go:build realserver

package fakecluster_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

var mutations = flag.Int("mutations", 2000, "how many mutations of built-in objects to compare with the real server; 0 is all")

// mutant is a rich object with one field changed.
type mutant struct {
	what   string
	object *unstructured.Unstructured
	// verb is create, update or status.
	verb string
}

// variantsOf returns what a value is replaced with, by the name of the mutation. A nil drops the field.
func variantsOf(value any) map[string]any {
	variants := map[string]any{"drop": nil}
	switch v := value.(type) {
	case string:
		variants["empty"], variants["misspell"], variants["change"], variants["negate"] = "", v+"_ X", v+"x", "-"+v
	case int64:
		variants["empty"], variants["negate"], variants["change"], variants["inflate"] = int64(0), -v-1, v+1, v+100_000
	case bool:
		variants["negate"] = !v
	case []any:
		variants["empty"], variants["repeat"] = []any{}, append(slices.Clone(v), v[0])
	case map[string]any:
		variants["empty"] = map[string]any{}
	}
	return variants
}

// mutate yields each copy of value that has one mutation, at any depth.
func mutate(value any, path string, yield func(what string, mutated any)) {
	variants := variantsOf(value)
	for _, name := range slices.Sorted(maps.Keys(variants)) {
		yield(name+" "+path, variants[name])
	}
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			mutate(v[key], path+"."+key, func(what string, mutated any) {
				copied := maps.Clone(v)
				if copied[key] = mutated; mutated == nil {
					delete(copied, key)
				}
				yield(what, copied)
			})
		}
	case []any:
		for i := range v {
			mutate(v[i], fmt.Sprintf("%s[%d]", path, i), func(what string, mutated any) {
				copied := slices.Clone(v)
				if copied[i] = mutated; mutated == nil {
					copied = slices.Delete(copied, i, i+1)
				}
				yield(what, copied)
			})
		}
	}
}

func mutantsOf(rich *unstructured.Unstructured) (all []mutant) {
	for _, top := range slices.Sorted(maps.Keys(rich.Object)) {
		verbs := map[string][]string{"apiVersion": {}, "kind": {}, "metadata": {}, "status": {"status"}}[top]
		if verbs == nil {
			verbs = []string{"create", "update"}
		}
		mutate(rich.Object[top], top, func(what string, mutated any) {
			object := &unstructured.Unstructured{Object: maps.Clone(rich.Object)}
			object.Object[top] = mutated
			for _, verb := range verbs {
				all = append(all, mutant{what: what, object: object, verb: verb})
			}
		})
	}
	return all
}

// judge is a cluster that has the rich objects.
type judge struct {
	t      *testing.T
	client dynamic.Interface
}

func newJudge(t *testing.T, config *rest.Config, rich []manifest.Document) judge {
	config = rest.CopyConfig(config)
	config.WarningHandler = rest.NoWarnings{}
	j := judge{t: t, client: dynamic.NewForConfigOrDie(config)}
	for _, document := range rich {
		object := document.Object
		testenv.Must(j.resource(object).Create(t.Context(), object, metav1.CreateOptions{}))(t)
	}
	return j
}

func (j judge) resource(object *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return j.client.Resource(resource).Namespace(object.GetNamespace())
}

// allocated is what two servers choose differently, and what Kubernetes has changed since 1.34.
var allocated = regexp.MustCompile(`"10\.0\.\d+\.\d+"|[0-9a-f-]{36}|[nN]odePort":\d+|"maxUnavailable":1,("partition")`)

// verdict returns what a dry run would store, or else "" and the refusal.
func (j judge) verdict(m mutant, rich *unstructured.Unstructured) (stored string, refusal error) {
	ctx, dry, object := j.t.Context(), []string{metav1.DryRunAll}, m.object.DeepCopy()
	var result *unstructured.Unstructured
	if m.verb == "create" {
		object.SetName("other")
		result, refusal = j.resource(object).Create(ctx, object, metav1.CreateOptions{DryRun: dry})
	} else {
		// A patch leaves the stored object's defaults and allocations, as a controller's update does.
		if m.verb == "status" {
			rich = rich.DeepCopy()
			delete(rich.Object, "status")
		}
		patch := testenv.Must(jsonpatch.CreateMergePatch(testenv.Must(rich.MarshalJSON())(j.t), testenv.Must(object.MarshalJSON())(j.t)))(j.t)
		subresources := map[string][]string{"status": {"status"}}[m.verb]
		result, refusal = j.resource(object).Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{DryRun: dry}, subresources...)
	}
	if refusal != nil {
		return "", refusal
	}
	result.SetManagedFields(nil)
	if result.GetKind() == "HorizontalPodAutoscaler" {
		result.SetGeneration(0) // Kubernetes 1.34 counts none.
	}
	return allocated.ReplaceAllString(volatile.ReplaceAllString(string(testenv.Must(result.MarshalJSON())(j.t)), ""), "$1"), nil
}

func TestMutatedBuiltinKindsAreJudgedAsOnTheServer(t *testing.T) {
	t.Parallel()
	rich := testenv.Must(manifest.ReadPaths(nil, "testdata/rich.yaml"))(t)
	plane := testplane.StartReal(t)
	server, fake := newJudge(t, plane.Config, rich), newJudge(t, fakecluster.Start(t, fakecluster.Options{}).Config(), rich)

	type trial struct {
		mutant
		rich *unstructured.Unstructured
	}
	var trials []trial
	for _, document := range rich {
		for _, m := range mutantsOf(document.Object) {
			trials = append(trials, trial{m, document.Object})
		}
	}
	if *mutations > 0 {
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(trials), func(i, j int) { trials[i], trials[j] = trials[j], trials[i] })
		trials = trials[:min(*mutations, len(trials))]
	}

	known := knownDifferences(t, plane.Config)
	tried, agreed := map[string]int{}, map[string]int{}
	for _, each := range trials {
		kind := each.object.GetKind()
		what := fmt.Sprintf("%s %s/%s, %s", each.verb, kind, each.object.GetName(), each.what)
		want, wantRefusal := server.verdict(each.mutant, each.rich)
		got, refusal := fake.verdict(each.mutant, each.rich)
		tried[kind]++
		switch {
		case wantRefusal != nil && refusal == nil:
			assert.True(t, known.Has("passes "+what), "passes %s: %.200s", what, wantRefusal)
		case wantRefusal == nil && refusal != nil:
			assert.True(t, known.Has("refuses "+what), "refuses %s: %.200s", what, refusal)
		default:
			agreed[kind]++
			assert.False(t, known.HasAny("passes "+what, "refuses "+what), "no longer differs: %s", what)
			// Where both store it, no default may differ.
			assert.Equal(t, strings.Split(want, ","), strings.Split(got, ","), what)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(tried)) {
		t.Logf("%s: %d of %d", kind, agreed[kind], tried[kind])
	}
}

// knownDifferences returns the mutations that the fake judges otherwise than a server of this version.
func knownDifferences(t *testing.T, server *rest.Config) sets.Set[string] {
	minor := testenv.Must(discovery.NewDiscoveryClientForConfigOrDie(server).ServerVersion())(t).Minor
	byVersion := *testenv.Read[map[string][]string](t, "testdata/differences.yaml")
	require.Contains(t, byVersion, "1."+minor, "no differences are on record for this version")
	return sets.New(slices.Concat(byVersion["all"], byVersion["1."+minor])...)
}
