package safewrite_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/safewrite"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

// sprinkle gives some of the objects in a value an unknown field.
func sprinkle(random *rand.Rand, value any, schema apiextensionsv1.JSONSchemaProps) {
	switch value := value.(type) {
	case []any:
		for _, entry := range value {
			sprinkle(random, entry, *schema.Items.Schema)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if child, known := schema.Properties[name]; known {
				sprinkle(random, value[name], child)
			}
		}
		if _, takesOne := schema.Properties[fixture.FutureField]; takesOne && random.IntN(3) > 0 {
			value[fixture.FutureField] = random.Int64()
		}
	}
}

// editAtRandom makes an edit that needs no knowledge of any Go type, and so is the same on the whole object and on
// the typed one's JSON. It walks both, and removes, moves or changes an entry of one list, or removes one of a map.
func editAtRandom(random *rand.Rand, whole, typed map[string]any) {
	name := pick(random, typed)
	switch known := typed[name].(type) {
	case map[string]any:
		stored, isStored := whole[name].(map[string]any)
		if len(known) == 0 || !isStored {
			return
		}
		if slices.Contains([]string{"labels", "limits", "tags", "resources"}, name) && len(known) > 1 {
			key := pick(random, known)
			delete(known, key)
			delete(stored, key)
			return
		}
		editAtRandom(random, stored, known)
	case []any:
		if len(known) == 0 {
			return
		}
		i, j, action := random.IntN(len(known)), random.IntN(len(known)), random.IntN(3)
		for _, object := range []map[string]any{whole, typed} {
			object[name] = editList(object[name].([]any), action, i, j)
		}
	}
}

func editList(list []any, action, i, j int) []any {
	if action == 0 && len(list) > 1 {
		return slices.Delete(list, i, i+1)
	}
	entry, _ := list[i].(map[string]any)
	for name, value := range map[string]any{"message": "edited", "value": "edited", "replicas": int64(7)} {
		if _, has := entry[name]; has && action == 1 {
			entry[name] = value
			return list
		}
	}
	list[i], list[j] = list[j], list[i]
	return list
}

func pick(random *rand.Rand, object map[string]any) string {
	return slices.Sorted(maps.Keys(object))[random.IntN(len(object))]
}

func TestRandomEditsEqualThoseOfAClientThatKnowsEveryField(t *testing.T) {
	config := shared.Plane(t).Config
	testenv.Wipe(t, config)
	cs, names, changed := testenv.Must(ironpool.NewForConfig(config))(t), fixture.StoredNames(), 0
	for seed := range 160 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		object := testenv.Decode[unstructured.Unstructured](t, string(fixture.StoredJSON(names[seed/2%len(names)])))
		if seed%2 == 0 {
			object = testenv.Must(convert.Unstructured(fixture.VariedPool(seed)))(t)
		}
		kind, _ := kinds.Of(object.GroupVersionKind())
		raw := dynamic.NewForConfigOrDie(config).Resource(kind.Resource()).Namespace(object.GetNamespace())
		stored := storeWithUnknownFields(t, random, raw, object)

		for _, part := range []string{"spec", "status"} {
			if stored.Object[part] == nil {
				continue
			}
			read := kind.New()
			require.NoError(t, json.Unmarshal(testenv.Must(stored.MarshalJSON())(t), read))
			want, edited := stored.DeepCopy(), testenv.Must(convert.Unstructured(read))(t)
			editAtRandom(random, want.Object[part].(map[string]any), edited.Object[part].(map[string]any))
			sent := kind.New()
			require.NoError(t, json.Unmarshal(testenv.Must(edited.MarshalJSON())(t), sent))

			write := safewrite.Write{Client: fixture.RESTClient(cs, kind), Resource: kind.Plural, Namespace: object.GetNamespace(), Into: kind.New()}
			var subresources []string
			if part == "status" {
				subresources, write.Subresource = []string{"status"}, "status"
			}
			_, wantErr := raw.Update(t.Context(), want, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}}, subresources...)
			err := write.Update(t.Context(), sent)
			if wantErr != nil {
				require.Error(t, err, "seed %d", seed)
				continue
			}
			require.NoError(t, err, "seed %d", seed)
			before := stored.GetResourceVersion()
			stored = testenv.Must(raw.Get(t.Context(), object.GetName(), metav1.GetOptions{}))(t)
			require.Equal(t, want.Object["spec"], stored.Object["spec"], "seed %d", seed)
			require.Equal(t, want.Object["status"], stored.Object["status"], "seed %d", seed)
			if stored.GetResourceVersion() != before {
				changed++
			}
		}
		testenv.WipeResource(t, config, kind.Resource())
	}
	require.Greater(t, changed, 30, "too few edits changed anything")
}

func storeWithUnknownFields(
	t *testing.T, random *rand.Rand, raw dynamic.ResourceInterface, object *unstructured.Unstructured,
) *unstructured.Unstructured {
	for _, crd := range fixture.Newer(allcrds.All()...) {
		if crd.Spec.Names.Kind == object.GetKind() {
			sprinkle(random, object.Object, *crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
		}
	}
	created := testenv.Must(raw.Create(t.Context(), object, metav1.CreateOptions{}))(t)
	if object.Object["status"] == nil {
		return created
	}
	created.Object["status"] = object.Object["status"]
	return testenv.Must(raw.UpdateStatus(t.Context(), created, metav1.UpdateOptions{}))(t)
}
