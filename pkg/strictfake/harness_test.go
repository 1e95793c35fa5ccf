//go:build realserver

package strictfake_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
)

var shared = testplane.Shared{Real: true, Setup: func(ctx context.Context, plane *controlplane.Plane) error {
	if err := plane.ApplyFile(ctx, widgetCRD); err != nil {
		return err
	}
	return plane.Apply(ctx, "{apiVersion: v1, kind: Namespace, metadata: {name: "+configMaps.namespace+"}}")
}}

func TestMain(m *testing.M) { shared.Main(m) }

// session makes calls on one kind of one backend, and writes down everything that comes back.
type session struct {
	t       testing.TB
	ctx     context.Context
	kind    kind
	client  client
	name    string
	manager string
	dryRun  []string
	force   bool
	// patience is how long an expected event may take.
	patience time.Duration
	// prose keeps the words of a validation error, which change between Kubernetes releases.
	prose bool

	transcript []string
	tokens     map[string]string
}

func newSession(t testing.TB, k kind, b backend) *session {
	return &session{
		t:        t,
		ctx:      t.Context(),
		kind:     k,
		client:   b(k),
		name:     k.name,
		manager:  "test",
		patience: testenv.Patience,
		tokens:   map[string]string{},
	}
}

// newSessionOver is a session through a client's configuration, which also writes down the warnings.
func newSessionOver(t testing.TB, k kind, config *rest.Config, prose bool) *session {
	var s *session
	config = rest.CopyConfig(config)
	config.WarningHandler = warnings(func(text string) { s.transcript = append(s.transcript, "warning: "+text) })
	s = newSession(t, k, configBackend(config))
	s.prose = prose
	return s
}

type warnings func(text string)

func (w warnings) HandleWarningHeader(_ int, _, text string) { w(text) }

// as, dry, forced and named change the calls that follow.
func (s *session) as(manager string) *session { s.manager = manager; return s }
func (s *session) dry() *session              { s.dryRun = []string{metav1.DryRunAll}; return s }
func (s *session) forced() *session           { s.force = true; return s }
func (s *session) named(name string) *session { s.name = name; return s }

// merged lays YAML fragments over JSON.
func (s *session) merged(base []byte, fragments ...string) []byte {
	for _, fragment := range fragments {
		base = testenv.Must(jsonpatch.MergePatch(base, testenv.Must(yaml.YAMLToJSON([]byte("{"+fragment+"}")))(s.t)))(s.t)
	}
	return base
}

func (s *session) identity() []byte {
	return fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"name":%q}}`, s.kind.gvk.GroupVersion(), s.kind.gvk.Kind, s.name)
}

func (s *session) typed(text []byte) runtime.Object {
	object := s.kind.new()
	if err := json.Unmarshal(text, object); err != nil {
		s.t.Fatal(err)
	}
	return object
}

func (s *session) create(fragments ...string) []byte {
	object := s.typed(s.merged(s.identity(), append([]string{s.kind.base}, fragments...)...))
	return s.note("create")(s.client.create(s.ctx, object, metav1.CreateOptions{FieldManager: s.manager, DryRun: s.dryRun}))
}

func (s *session) get() []byte { return s.note("get")(s.client.get(s.ctx, s.name)) }

// update sends from, as an earlier call returned it, with changes.
func (s *session) update(subresource string, from []byte, fragments ...string) []byte {
	options := metav1.UpdateOptions{FieldManager: s.manager, DryRun: s.dryRun}
	return s.note("update " + subresource)(s.client.update(s.ctx, s.typed(s.merged(from, fragments...)), subresource, options))
}

func (s *session) rawPatch(subresource string, patchType types.PatchType, body []byte, validation string) {
	options := metav1.PatchOptions{FieldManager: s.manager, DryRun: s.dryRun, FieldValidation: validation}
	if s.force {
		options.Force = new(true)
	}
	s.note("patch " + subresource)(s.client.patch(s.ctx, s.name, patchType, body, subresource, options))
}

func (s *session) patch(subresource string, fragment string) {
	s.rawPatch(subresource, types.MergePatchType, testenv.Must(yaml.YAMLToJSON([]byte("{"+fragment+"}")))(s.t), "")
}

func (s *session) apply(subresource string, fragments ...string) {
	s.rawPatch(subresource, types.ApplyPatchType, s.merged(s.identity(), fragments...), "")
}

func (s *session) delete(options metav1.DeleteOptions) {
	options.DryRun = s.dryRun
	s.note("delete")(nil, s.client.delete(s.ctx, s.name, options))
}

func (s *session) deleteAll(selector string) {
	s.note("delete all")(nil, s.client.deleteAll(s.ctx, metav1.DeleteOptions{DryRun: s.dryRun}, metav1.ListOptions{LabelSelector: selector}))
}

func (s *session) list(options metav1.ListOptions) metav1.ListMeta {
	list, err := s.client.list(s.ctx, options)
	if err != nil {
		s.note("list")(nil, err)
		return metav1.ListMeta{}
	}
	page := testenv.Must(meta.ListAccessor(list))(s.t)
	s.transcript = append(
		s.transcript,
		fmt.Sprintf("list: more=%t remaining=%s", page.GetContinue() != "", testenv.Must(json.Marshal(page.GetRemainingItemCount()))(s.t)),
	)
	for _, item := range testenv.Must(meta.ExtractList(list))(s.t) {
		s.note("  item")(item, nil)
	}
	return metav1.ListMeta{Continue: page.GetContinue(), ResourceVersion: page.GetResourceVersion()}
}

// watch returns a function that notes the next events, and then stops the watch.
func (s *session) watch(options metav1.ListOptions) (expect func(events int)) {
	watcher, err := s.client.watch(s.ctx, options)
	if err != nil {
		s.note("watch")(nil, err)
		return func(int) {}
	}
	return func(events int) {
		defer watcher.Stop()
		for range events {
			s.next(watcher)
		}
	}
}

func (s *session) next(watcher watch.Interface) (object runtime.Object) {
	select {
	case event := <-watcher.ResultChan():
		if event.Type == watch.Error {
			s.note("ERROR")(nil, apierrors.FromObject(event.Object))
			return nil
		}
		s.note(string(event.Type))(event.Object, nil)
		return event.Object
	case <-time.After(s.patience):
		s.transcript = append(s.transcript, "no event")
		return nil
	}
}

var (
	uuidPattern      = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	versionPattern   = regexp.MustCompile(`"resourceVersion":"\d+"`)
	timePattern      = regexp.MustCompile(`20(2[6-9]|[3-9]\d)-\d\d-\d\dT\d\d:\d\d:\d\dZ`)
	generatedPattern = regexp.MustCompile(`gen-[a-z0-9]{5}`)
	revisionPattern  = regexp.MustCompile(`\(\d+\)|current: \d+|resourceVersion[\\":]+\d+`)
)

// note writes down a whole object or error. Values that no two servers share become tokens, which
// keep whether two of them were equal.
func (s *session) note(call string) func(runtime.Object, error) []byte {
	return func(object runtime.Object, err error) (raw []byte) {
		var text string
		switch {
		case err != nil:
			text = "error " + revisionPattern.ReplaceAllString(describe(err, s.prose), "N")
		case object != nil:
			raw = testenv.Must(json.Marshal(object))(s.t)
			text = string(testenv.Must(json.Marshal(withSortedManagers(s.t, object)))(s.t))
		}
		for _, pattern := range []*regexp.Regexp{uuidPattern, versionPattern, generatedPattern} {
			text = pattern.ReplaceAllStringFunc(text, func(value string) string {
				if s.tokens[value] == "" {
					s.tokens[value] = fmt.Sprintf("<%d>", len(s.tokens))
				}
				return s.tokens[value]
			})
		}
		s.transcript = append(s.transcript, call+": "+timePattern.ReplaceAllString(text, "<time>"))
		if raw == nil {
			return s.merged(s.identity(), s.kind.base)
		}
		return raw
	}
}

// withSortedManagers undoes the server's order, which depends on when a second ticked over.
func withSortedManagers(t testing.TB, object runtime.Object) *unstructured.Unstructured {
	content := &unstructured.Unstructured{Object: *testenv.Must(convert.To[map[string]any](object))(t)}
	entries := content.GetManagedFields()
	slices.SortFunc(entries, func(a, b metav1.ManagedFieldsEntry) int {
		return strings.Compare(a.Manager+string(a.Operation)+a.Subresource, b.Manager+string(b.Operation)+b.Subresource)
	})
	content.SetManagedFields(entries)
	return content
}

func describe(err error, prose bool) string {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return err.Error()
	}
	status := answer.Status()
	text := fmt.Sprintf("%d %s", status.Code, status.Reason)
	if details := status.Details; details != nil {
		var causes []string
		for _, cause := range details.Causes {
			causes = append(causes, string(cause.Type)+" "+cause.Field)
			if prose {
				causes[len(causes)-1] += " " + cause.Message
			}
		}
		slices.Sort(causes)
		if !prose {
			causes = slices.Compact(causes) // Kubernetes 1.34 checks a built-in kind's metadata twice
		}
		text += fmt.Sprintf(" %s %s %s %q", details.Group, details.Kind, details.Name, causes)
		if len(causes) > 0 {
			return text
		}
	}
	return text + " " + strings.ReplaceAll(status.Message, "Key: /registry/", "Key: /")
}
