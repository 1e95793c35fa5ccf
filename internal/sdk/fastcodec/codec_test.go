package fastcodec_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/ironpool-dev/ironpool"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

var (
	good = pool(`"metadata":{"name":"good","resourceVersion":"1","labels":{"a":"b"},"finalizers":["f"]}`)
	bad  = pool(`"metadata":{"name":"bad","resourceVersion":"2"},"spec":{"weight":"heavy"}`)
)

func TestListLeavesOutWhatDoesNotDecode(t *testing.T) {
	var skipped []string
	cs := testenv.Must(ironpool.NewForConfig(serving(200, []byte(poolList(bad, good))), ironpool.OnDecodeError(func(err *ironpool.DecodeError) { skipped = append(skipped, err.Name) })))(t)
	pools := testenv.Must(cs.KarpenterV1beta1().OpenshiftNodePools().List(t.Context(), metav1.ListOptions{}))(t)
	require.Equal(t, []string{"bad"}, skipped)
	require.Len(t, pools.Items, 1)
	require.Equal(t, "9", pools.ResourceVersion)
}

func watchAll(t *testing.T, body io.Reader, options ...ironpool.Option) (events []watch.Event) {
	cs := testenv.Must(ironpool.NewForConfig(replay(200, func(*http.Request) io.Reader { return body }), options...))(t)
	for event := range testenv.Must(cs.KarpenterV1beta1().OpenshiftNodePools().Watch(t.Context(), metav1.ListOptions{}))(t).ResultChan() {
		events = append(events, event)
	}
	return events
}

func TestBadObjects(t *testing.T) {
	body := event("MODIFIED", bad) + event("DELETED", bad) + event("ADDED", good)
	var told, got []string
	for _, event := range watchAll(t, strings.NewReader(body), ironpool.OnDecodeError(func(err *ironpool.DecodeError) { told = append(told, err.Name) })) {
		object := event.Object.(metav1.Object)
		got = append(got, fmt.Sprint(event.Type, " ", object.GetName(), " ", object.GetResourceVersion()))
	}
	require.Equal(t, []string{"BOOKMARK  2", "DELETED bad 2", "ADDED good 1"}, got)
	require.Equal(t, []string{"bad", "bad"}, told)

	require.ErrorContains(t, apierrors.FromObject(watchAll(t, strings.NewReader(body))[0].Object), "bad")
	cs := testenv.Must(ironpool.NewForConfig(serving(200, []byte(poolList(good, bad)))))(t)
	_, err := cs.KarpenterV1beta1().OpenshiftNodePools().List(t.Context(), metav1.ListOptions{})
	require.ErrorContains(t, err, `decode OpenshiftNodePool "bad"`)
}

func TestStatusErrors(t *testing.T) {
	config := serving(http.StatusGone, []byte(expired))
	_, want := stockClientset(t, config, osacv1alpha1.SchemeGroupVersion).OsacV1alpha1().BareMetalInstances("n").List(t.Context(), metav1.ListOptions{})
	_, got := testenv.Must(ironpool.NewForConfig(config))(t).OsacV1alpha1().
		BareMetalInstances("n").
		List(t.Context(), metav1.ListOptions{})
	require.True(t, apierrors.IsResourceExpired(got))
	require.Equal(t, want, got)
}

type endless byte

func (e endless) Read(data []byte) (int, error) {
	for i := range data {
		data[i] = byte(e)
	}
	return len(data), nil
}

func TestEndlessEventsAreRefused(t *testing.T) {
	for filler, cause := range map[endless]string{'1': "over 16 MiB", '[': "max depth"} {
		events := watchAll(t, io.MultiReader(strings.NewReader(`{"type":"ADDED","object":`), filler))
		require.ErrorContains(t, apierrors.FromObject(events[0].Object), cause)
	}
}

func TestObjectsShareNoMapOrSlice(t *testing.T) {
	events := watchAll(t, strings.NewReader(event("ADDED", good)+event("ADDED", good)))
	first, second := events[0].Object.(metav1.Object), events[1].Object.(metav1.Object)
	first.GetLabels()["a"], first.GetFinalizers()[0] = "changed", "changed"
	require.Equal(t, "b f", second.GetLabels()["a"]+" "+second.GetFinalizers()[0])
}

func TestAllocatesUnderHalfOfStock(t *testing.T) {
	config := serving(200, []byte(strings.Repeat(event("MODIFIED", realPool(t, 0)), 200)))
	allocations := func(cs versioned.Interface) float64 {
		return testing.AllocsPerRun(3, func() {
			events := 0
			for range testenv.Must(cs.KarpenterV1beta1().OpenshiftNodePools().Watch(t.Context(), metav1.ListOptions{}))(t).ResultChan() {
				events++
			}
			require.Equal(t, 200, events)
		})
	}
	fast := testenv.Must(ironpool.NewForConfig(config, ironpool.SkipManagedFields()))(t)
	require.Less(t, allocations(fast), allocations(stockClientset(t, config, poolKind.GroupVersion()))/2)
}
