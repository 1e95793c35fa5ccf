//go:build realserver

package strictfake_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

const (
	red       = "metadata: {labels: {colour: red}}"
	blue      = "metadata: {labels: {colour: blue}}"
	finalizer = "metadata: {finalizers: [example.com/hold]}"
	released  = "metadata: {finalizers: null}"
)

var (
	all     = metav1.ListOptions{}
	now     = metav1.DeleteOptions{}
	onlyRed = metav1.ListOptions{LabelSelector: "colour=red"}
)

func (s *session) setScale(replicas int32, resourceVersion string) {
	scale := &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Name: s.name, ResourceVersion: resourceVersion}, Spec: autoscalingv1.ScaleSpec{Replicas: replicas},
	}
	s.note("scale")(s.client.scale(s.ctx, s.name, scale, metav1.UpdateOptions{FieldManager: s.manager, DryRun: s.dryRun}))
}

func (s *session) getScale() {
	s.note("scale")(s.client.scale(s.ctx, s.name, nil, metav1.UpdateOptions{}))
}

// several makes three objects, out of order. The singleton's rule refuses all but one.
func (s *session) several() {
	s.named("c").create(red)
	s.named("b").create(blue)
	s.named(s.kind.name).create(red)
}

// fromHere returns options that watch from the present.
func (s *session) fromHere(options metav1.ListOptions) metav1.ListOptions {
	options.ResourceVersion = s.list(all).ResourceVersion
	return options
}

func (s *session) metadata(object []byte) metav1.Object { return s.typed(object).(metav1.Object) }

var scenarios = map[string]func(*session, kind){
	"create":                  func(s *session, _ kind) { s.create(); s.get() },
	"create twice":            func(s *session, _ kind) { s.create(); s.create() },
	"create invalid":          func(s *session, k kind) { s.create(k.invalid) },
	"create drops status":     func(s *session, k kind) { s.create(k.status) },
	"create with no name":     func(s *session, _ kind) { s.named("").create() },
	"create with a bad name":  func(s *session, _ kind) { s.named("Bad_Name").create() },
	"create with a bad label": func(s *session, _ kind) { s.create("metadata: {labels: {a: b c}}") },
	"create with a bad owner": func(s *session, _ kind) { s.create("metadata: {ownerReferences: [{name: x}]}") },
	"create with a version":   func(s *session, _ kind) { s.create(`metadata: {resourceVersion: "5"}`) },
	"create with system fields": func(s *session, _ kind) {
		s.create(`metadata: {uid: x, generation: 9, deletionTimestamp: "2020-01-01T00:00:00Z"}`)
	},
	"create in another space":  func(s *session, _ kind) { s.create("metadata: {namespace: other}") },
	"create with no manager":   func(s *session, _ kind) { s.as("").create() },
	"create again has new uid": func(s *session, _ kind) { s.create(); s.delete(now); s.create() },
	"generateName":             func(s *session, _ kind) { s.named("").create("metadata: {generateName: gen-}") },
	"get missing":              func(s *session, _ kind) { s.get() },
	"get with no name":         func(s *session, _ kind) { s.named("").get() },

	"update spec":            func(s *session, k kind) { s.update("", s.create(), k.change) },
	"update labels":          func(s *session, _ kind) { s.update("", s.create(), red) },
	"update nothing":         func(s *session, _ kind) { s.as("other").update("", s.create()) },
	"update stale":           func(s *session, k kind) { old := s.create(); s.update("", old, red); s.update("", old, k.change) },
	"update with no version": func(s *session, k kind) { s.update("", s.create(), k.change, "metadata: {resourceVersion: null}") },
	"update missing":         func(s *session, _ kind) { old := s.create(); s.delete(now); s.update("", old) },
	"update the uid":         func(s *session, _ kind) { s.update("", s.create(), "metadata: {uid: other}") },
	"update the generation":  func(s *session, _ kind) { s.update("", s.create(), "metadata: {generation: 9}") },
	"update invalid":         func(s *session, k kind) { s.update("", s.create(), k.invalid) },
	"update forbidden":       func(s *session, k kind) { s.update("", s.update("status", s.create(), k.status), k.forbidden) },
	"update ignores status":  func(s *session, k kind) { s.update("", s.create(), k.status) },
	"update clears managers": func(s *session, _ kind) { s.update("", s.create(), "metadata: {managedFields: [{}]}") },

	"status":              func(s *session, k kind) { s.update("status", s.create(), k.status) },
	"status ignores spec": func(s *session, k kind) { s.update("status", s.create(), k.status, k.change, red) },
	"status invalid":      func(s *session, k kind) { s.update("status", s.create(), k.invalidStatus) },
	"status stale":        func(s *session, k kind) { old := s.create(); s.patch("", red); s.update("status", old, k.status) },
	"status patch":        func(s *session, k kind) { s.create(); s.patch("status", k.status) },
	"status apply shared": func(s *session, k kind) {
		s.create()
		s.apply("status", k.status)
		s.as("b").apply("status", k.otherStatus)
	},
	"status apply absent": func(s *session, k kind) { s.apply("status", k.status) },
	"status apply spec":   func(s *session, k kind) { s.create(); s.as("b").apply("status", k.status, k.change) },

	"scale":          func(s *session, _ kind) { s.create(); s.as("hpa").setScale(5, ""); s.getScale() },
	"scale stale":    func(s *session, _ kind) { s.create(); s.setScale(5, "1") },
	"scale negative": func(s *session, _ kind) { s.create(); s.setScale(-1, "") },
	"scale missing":  func(s *session, _ kind) { s.getScale() },
	"scale conflicts": func(s *session, k kind) {
		s.apply("", k.base)
		s.as("hpa").setScale(5, "")
		s.as("test").apply("", k.base)
	},

	"apply creates":      func(s *session, k kind) { s.apply("", k.base, k.status) },
	"apply twice":        func(s *session, k kind) { s.apply("", k.base); s.apply("", k.base) },
	"apply conflict":     func(s *session, k kind) { s.apply("", k.base, k.change); s.as("b").apply("", k.rival) },
	"apply by force":     func(s *session, k kind) { s.apply("", k.base, k.change); s.as("b").forced().apply("", k.rival) },
	"apply after create": func(s *session, k kind) { s.create(k.change); s.apply("", k.rival) },
	"apply shares": func(s *session, k kind) {
		s.apply("", k.base, red)
		s.as("b").apply("", red)
		s.as("test").apply("", k.base)
	},
	"apply drops": func(s *session, k kind) {
		s.apply("", k.base, red, finalizer)
		s.apply("", k.base)
		// With another owner of the map, the server stores it empty, and the next write is no no-op.
		s.patch("", red)
		s.forced().apply("", k.base, blue)
		for range 3 {
			s.apply("", k.base)
		}
	},
	"apply drops required":  func(s *session, k kind) { s.apply("", k.base); s.apply("", "spec: {}") },
	"apply with no manager": func(s *session, k kind) { s.as("").apply("", k.base) },
	"apply unknown field":   func(s *session, k kind) { s.apply("", k.base, "spec: {nonsense: 1}") },
	"apply stale": func(s *session, k kind) {
		s.apply("", k.base, `metadata: {resourceVersion: "1"}`)
		s.apply("", k.base, `metadata: {resourceVersion: "1"}`)
	},
	"apply with a lost uid": func(s *session, k kind) { s.apply("", k.base, "metadata: {uid: gone}") },

	"merge patch": func(s *session, k kind) {
		s.create(red)
		s.patch("", k.change)
		s.patch("", "metadata: {labels: {colour: null}}")
	},
	"merge patch missing":  func(s *session, _ kind) { s.patch("", red) },
	"merge patch prunes":   func(s *session, _ kind) { s.create(); s.patch("", "spec: {nonsense: 1}") },
	"merge patch invalid":  func(s *session, k kind) { s.create(); s.patch("", k.invalid) },
	"merge patch stale":    func(s *session, _ kind) { s.create(); s.patch("", `metadata: {resourceVersion: "1"}`) },
	"merge patch by force": func(s *session, _ kind) { s.create(); s.forced().patch("", red) },
	"merge patch strict": func(s *session, _ kind) {
		s.create()
		s.rawPatch("", types.MergePatchType, []byte(`{"spec":{"nonsense":1}}`), "Strict")
	},
	"malformed patch": func(s *session, _ kind) { s.create(); s.rawPatch("", types.MergePatchType, []byte(`{`), "") },
	"strategic patch": func(s *session, _ kind) { s.create(); s.rawPatch("", types.StrategicMergePatchType, []byte(`{}`), "") },
	"json patch": func(s *session, _ kind) {
		s.create(red)
		s.rawPatch("", types.JSONPatchType, []byte(`[{"op":"remove","path":"/metadata/labels/colour"}]`), "")
	},
	"json patch test fails": func(s *session, _ kind) {
		s.create()
		s.rawPatch("", types.JSONPatchType, []byte(`[{"op":"test","path":"/kind","value":"X"}]`), "")
	},

	"delete missing":     func(s *session, _ kind) { s.delete(now) },
	"delete is held":     func(s *session, _ kind) { s.create(finalizer); s.delete(now); s.get(); s.delete(now) },
	"delete is released": func(s *session, _ kind) { s.create(finalizer); s.delete(now); s.patch("", released) },
	"delete, new finalizer": func(s *session, _ kind) {
		s.create(finalizer)
		s.delete(now)
		s.patch("", "metadata: {finalizers: [a.b/c, example.com/hold]}")
	},
	"delete with wrong uid": func(s *session, _ kind) { s.create(); s.delete(*metav1.NewPreconditionDeleteOptions("other")) },
	"delete with right uid": func(s *session, _ kind) {
		s.delete(*metav1.NewPreconditionDeleteOptions(string(s.metadata(s.create()).GetUID())))
	},
	"delete stale": func(s *session, _ kind) { s.create(); s.delete(*metav1.NewRVDeletionPrecondition("1")) },
	"delete in foreground": func(s *session, _ kind) {
		s.create()
		s.delete(metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
	},
	"delete and orphan": func(s *session, _ kind) {
		s.create()
		s.delete(metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)})
	},
	"delete a collection": func(s *session, _ kind) { s.several(); s.patch("", finalizer); s.deleteAll("colour=red") },
	"dry create":          func(s *session, _ kind) { s.dry().create() },
	"dry create twice":    func(s *session, _ kind) { s.create(); s.dry().create() },
	"dry update": func(s *session, k kind) {
		old := s.create()
		s.dry().update("", old, k.change)
		s.update("status", old, k.status)
	},
	"dry patch and scale": func(s *session, k kind) { s.create(); s.dry().patch("", k.change); s.setScale(4, "") },
	"dry apply":           func(s *session, k kind) { s.dry().apply("", k.base) },
	"dry delete":          func(s *session, _ kind) { s.create(); s.dry().delete(now); s.deleteAll("") },

	"list is sorted":        func(s *session, _ kind) { s.several() },
	"list by label":         func(s *session, _ kind) { s.several(); s.list(metav1.ListOptions{LabelSelector: "colour notin (red)"}) },
	"list by name":          func(s *session, _ kind) { s.several(); s.list(metav1.ListOptions{FieldSelector: "metadata.name=b"}) },
	"list by other names":   func(s *session, _ kind) { s.several(); s.list(metav1.ListOptions{FieldSelector: "metadata.name!=b"}) },
	"list by unknown field": func(s *session, _ kind) { s.list(metav1.ListOptions{FieldSelector: "spec.x=y"}) },
	"list with a bad token": func(s *session, _ kind) { s.list(metav1.ListOptions{Continue: "nonsense"}) },
	"list selected pages": func(s *session, _ kind) {
		s.several()
		s.list(metav1.ListOptions{LabelSelector: "colour=red", Limit: 1})
	},
	"list pages of one snapshot": func(s *session, _ kind) {
		s.several()
		page := s.list(metav1.ListOptions{Limit: 1})
		s.named("b").delete(now)
		s.named("c").patch("", blue)
		s.named("d").create()
		s.list(metav1.ListOptions{Limit: 5, Continue: page.Continue})
	},
	"list an exact version": func(s *session, _ kind) {
		s.several()
		then := s.fromHere(metav1.ListOptions{ResourceVersionMatch: metav1.ResourceVersionMatchExact})
		s.delete(now)
		s.list(then)
	},

	"watch from the current state": func(s *session, _ kind) { s.create(); s.list(all); expect := s.watch(all); s.patch("", red); expect(2) },
	"watch resumes with deletes": func(s *session, _ kind) {
		from := s.fromHere(all)
		s.update("", s.update("", s.create()), red)
		s.delete(now)
		s.watch(from)(3)
	},
	"watch a label come and go": func(s *session, _ kind) {
		expect := s.watch(s.fromHere(onlyRed))
		s.create(blue)
		s.patch("", red)
		s.patch("", blue)
		expect(2)
	},
	"watch one name": func(s *session, k kind) {
		expect := s.watch(s.fromHere(metav1.ListOptions{FieldSelector: "metadata.name=" + k.name}))
		s.several()
		expect(1)
	},
	"watch a held delete": func(s *session, _ kind) {
		expect := s.watch(s.fromHere(all))
		s.create(finalizer)
		s.delete(now)
		s.patch("", released)
		expect(3)
	},
	"watch too old": func(s *session, _ kind) { s.create(); s.watch(metav1.ListOptions{ResourceVersion: "1"})(1) },
	"watch as a streaming list": func(s *session, _ kind) {
		s.create()
		s.watch(metav1.ListOptions{
			SendInitialEvents:    new(true),
			ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
			AllowWatchBookmarks:  true,
		})(2)
	},
}

// play ends every scenario with the whole state.
func play(s *session, scenario func(*session, kind)) []string {
	scenario(s, s.kind)
	s.list(all)
	return s.transcript
}

func emptyServer(t testing.TB) backend {
	config := shared.Plane(t).Config
	testenv.Wipe(t, config)
	return clientsetBackend(versioned.NewForConfigOrDie(config))
}

// The fake runs the code of Kubernetes 1.37. Here 1.34 gives the same status codes, but words an
// error differently or lets a status write own labels that it did not change.
var changedSince134 = []string{"create with a bad owner", "malformed patch", "status ignores spec"}

func serverIsOlder(t testing.TB) bool {
	return testenv.Must(versioned.NewForConfigOrDie(shared.Plane(t).Config).Discovery().ServerVersion())(t).Minor < "37"
}

func newStrictSession(t testing.TB, k kind, prose bool) *session {
	s := newSession(t, k, clientsetBackend(strictfake.NewClientset()))
	s.prose = prose
	return s
}

// withoutWarnings is for the strict fake, which like the generated one has no way to give any.
func withoutWarnings(transcript []string) []string {
	return slices.DeleteFunc(slices.Clone(transcript), func(line string) bool { return strings.HasPrefix(line, "warning: ") })
}

func TestScenariosAgreeWithTheServer(t *testing.T) {
	require.GreaterOrEqual(t, len(scenarios), 60)
	older := serverIsOlder(t)
	for name, scenario := range scenarios {
		compared := slices.Clone[[]string]
		if older && slices.Contains(changedSince134, name) {
			compared = outcomes
		}
		for _, k := range everyKind {
			if k == configMaps && name == "watch too old" {
				continue // a server that has only just started remembers them from its first revision
			}
			t.Run(name+"/"+k.gvk.Kind, func(t *testing.T) {
				want := play(newSessionOver(t, k, wipedServer(t, k), !older), scenario)
				require.NotContains(t, want, "no event")
				require.Equal(t, compared(want), compared(play(newSessionOver(t, k, newCluster(t, k), !older), scenario)), "fakecluster")
				if slices.Contains(kinds, k) {
					require.Equal(t, compared(withoutWarnings(want)), compared(play(newStrictSession(t, k, !older), scenario)), "strictfake")
				}
			})
		}
	}
}

func TestDiscoveryAgreesWithTheServer(t *testing.T) {
	server, fake := versioned.NewForConfigOrDie(shared.Plane(t).Config).Discovery(), strictfake.NewClientset().Discovery()
	for _, k := range kinds {
		groupVersion := k.gvk.GroupVersion().String()
		want := testenv.Must(server.ServerResourcesForGroupVersion(groupVersion))(t)
		require.ElementsMatch(t, want.APIResources, testenv.Must(fake.ServerResourcesForGroupVersion(groupVersion))(t).APIResources)
	}
}
