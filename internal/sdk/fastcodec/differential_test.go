package fastcodec_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson"
	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson/ours"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

// replay is a server that answers every request with what respond returns. It opens no socket.
func replay(code int, respond func(*http.Request) io.Reader) *rest.Config {
	config := &rest.Config{Host: "http://replay.invalid", QPS: -1}
	testenv.Intercept(config, func(request *http.Request, _ http.RoundTripper) (*http.Response, error) {
		return &http.Response{
			StatusCode: code,
			Request:    request,
			Header:     http.Header{"Content-Type": {"application/json"}},
			Body:       io.NopCloser(respond(request)),
		}, nil
	})
	return config
}

func serving(code int, body []byte) *rest.Config {
	return replay(code, func(*http.Request) io.Reader { return bytes.NewReader(body) })
}

// gate reads as empty once it is opened.
type gate <-chan struct{}

func (g gate) Read([]byte) (int, error) { <-g; return 0, io.EOF }

// seen is what a body gives when read in each way. A failure is nil, or ends the events.
type seen struct {
	object, list runtime.Object
	events       []watch.Event
}

func read(t *testing.T, cs versioned.Interface, kind kinds.Kind) (s seen) {
	request := func() *rest.Request { return fixture.RESTClient(cs, kind).Get().Resource(kind.Plural) }
	if object := kind.New(); request().Name("x").Do(t.Context()).Into(object) == nil {
		s.object = object
	}
	if list := kind.NewList(); request().Do(t.Context()).Into(list) == nil {
		s.list = list
	}
	watcher := testenv.Must(request().Watch(t.Context()))(t)
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		if status, ok := event.Object.(*metav1.Status); !ok || !strings.Contains(status.Message, "unable to decode an event") {
			s.events = append(s.events, event)
		}
	}
	return s
}

func dropManagedFields(object runtime.Object) error {
	if accessor, ok := object.(metav1.Object); ok {
		accessor.SetManagedFields(nil)
	} else if meta.IsListType(object) {
		return meta.EachListItem(object, dropManagedFields)
	}
	return nil
}

// agree checks that both clients give the same values for a kind, or both fail, with the body split at an offset.
func agree(t *testing.T, kind kinds.Kind, body []byte, split int) seen {
	want := read(t, stockClientset(t, serving(200, body), kind.GroupVersion()), kind)
	config := replay(200, func(*http.Request) io.Reader {
		return io.MultiReader(bytes.NewReader(body[:split]), iotest.DataErrReader(bytes.NewReader(body[split:])))
	})
	require.Equal(t, want, read(t, testenv.Must(ironpool.NewForConfig(config))(t), kind), "%q", body)

	// What is skipped is not decoded, so this client may accept more.
	got := read(t, testenv.Must(ironpool.NewForConfig(config, ironpool.SkipManagedFields()))(t), kind)
	require.GreaterOrEqual(t, len(got.events), len(want.events))
	pairs := [][2]runtime.Object{{want.object, got.object}, {want.list, got.list}}
	for i, event := range want.events {
		pairs = append(pairs, [2]runtime.Object{event.Object, got.events[i].Object})
	}
	for _, pair := range pairs {
		if pair[0] != nil {
			require.NoError(t, dropManagedFields(pair[0]))
			require.Equal(t, pair[0], pair[1], "%q", body)
		}
	}
	return want
}

func event(eventType, object string) string {
	return `{"type":"` + eventType + `","object":` + object + "}\n"
}

func list(apiVersion, kind string, items ...string) string {
	return fmt.Sprintf(
		`{"apiVersion":%q,"items":[%s],"kind":"%sList","metadata":{"resourceVersion":"9"}}`,
		apiVersion,
		strings.Join(items, ","),
		kind,
	)
}

const (
	poolVersion = "karpenter.hypershift.openshift.io/v1beta1"
	expired     = `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410,"message":"too old"}`
)

func pool(fields string) string {
	return `{"apiVersion":"` + poolVersion + `","kind":"OpenshiftNodePool",` + fields + `}`
}

func poolList(items ...string) string { return list(poolVersion, "OpenshiftNodePool", items...) }

func TestRandomObjects(t *testing.T) {
	for seed := range int64(60) {
		for i, object := range fixture.Random(seed) {
			text, kind := string(testenv.Must(json.Marshal(object))(t)), kinds.All()[i]
			// Numbers of 19 digits are left to the stock decoder.
			short := regexp.MustCompile(`(:-?\d{18})\d+`).ReplaceAllString(text, "$1")
			require.True(t, fastjson.NewDecoder(ours.Decode).Decode([]byte(short), kind.New()), "the fast path declined %s", short)
			for _, text := range []string{text, short} {
				require.NotNil(t, agree(t, kind, []byte(text), 0).object)
				require.NotNil(t, agree(t, kind, []byte(list(kind.GroupVersion().String(), kind.Kind, text, text)), 0).list)
				require.Len(t, agree(t, kind, []byte(event("ADDED", text)+event("DELETED", text)), int(seed)).events, 2)
			}
		}
	}
}

func TestStreamsCutOrSplitAtAnyByte(t *testing.T) {
	object := pool(`"metadata":{"name":"a","annotations":{"k":"\"}\\é\n"}}`)
	var pretty bytes.Buffer
	require.NoError(t, json.Indent(&pretty, []byte(event("MODIFIED", object)), "", " "))
	body := []byte(event("ADDED", object) + pretty.String() + strings.TrimSpace(event("DELETED", object)) + event("ERROR", expired))
	kind, _ := kinds.Of(poolKind)
	for at := range body {
		require.Len(t, agree(t, kind, body, at).events, 4)
		agree(t, kind, body[:at], 0)
	}
}

// hasOddTime says whether a body may have a time that the server and our client take, and the stock client does not.
func hasOddTime(body []byte) bool {
	return slices.ContainsFunc(regexp.MustCompile(`\d{4}-\d\d-\d\d[tT][^"]*`).FindAll(body, -1), func(text []byte) bool {
		_, err := time.Parse(time.RFC3339, string(text))
		return err != nil
	})
}

func FuzzAgreement(f *testing.F) {
	objects := []string{expired, "null", "[]", `{"kind":"OpenshiftNodePool"}`, `{"metadata":{"name":"a"}}`}
	for _, kind := range fixture.StoredNames() {
		objects = append(objects, string(fixture.StoredJSON(kind)))
	}
	for _, fields := range []string{
		`"metadata":{"resourceVersion":"7","annotations":{"k8s.io/initial-events-end":"true"}}`,
		`"metadata":null,"spec":{"limits":{"cpu":null,"a":1.5,"b":" 1"},"weight":null,"config":[null]}`,
		`"metadata":{"labels":{"a":null,"a":"b"},"creationTimestamp":null,"finalizers":[]},"future":[1e5,-0.1,{"x":true}]`,
		`"metadata":{"name":"a"},"metadata":{"namespace":"b"},"Spec":{"weight":1}`,
		`"KIND":"Status"`, `"metadata":{"n\u0061me":"\ud83d\ude00\ud83d` + "\xff" + `"}`, `"future":01`, `"future":"` + "\x01" + `"`,
		`"spec":{"weight":2147483648}`, `"spec":{"replicas":-9223372036854775808}`, `"spec":{"weight":1.0}`, `"spec":{"weight":-0,}`,
		`"metadata":{"name":"a","managedFields":[{"manager":"m","time":"2026-01-02T03:04:05+01:00","fieldsV1":{"f:a": {}}}]}`,
		`"metadata":{"name":"a","managedFields":7}`, `"metadata":{"name":"a","deletionTimestamp":"soon"}`,
	} {
		objects = append(objects, pool(fields))
	}
	for _, object := range objects {
		for _, body := range []string{
			object,
			poolList(object),
			event("BOOKMARK", object) + event("ERROR", object),
			`{"object":` + object + `,"type":"ADDED"}`,
			event("ODD", object),
		} {
			f.Add([]byte(body), uint(len(body)))
		}
	}
	// Parsing such a quantity takes minutes in either client.
	slow := regexp.MustCompile(`[0-9.][eE][-+]?\d{4}`)
	f.Fuzz(func(t *testing.T, body []byte, split uint) {
		if slow.Match(body) || hasOddTime(body) {
			return
		}
		for _, kind := range kinds.All() {
			agree(t, kind, body, int(split%uint(len(body)+1)))
		}
	})
}
