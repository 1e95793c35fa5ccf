package fakecluster_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func TestAJSONPatchCannotCopyWithoutBound(t *testing.T) {
	operations := []string{fmt.Sprintf(`{op: add, path: /x, value: [%s]}`, strings.Repeat("a", 1000))}
	operations = append(operations, slices.Repeat([]string{`{op: copy, from: /x, path: /x/-}`}, 18)...)
	onBoth(t, func(t *testing.T, config *rest.Config) {
		play(t, config, []line{
			{"", "POST", configMaps, yamlConfigMap("a", ""), "201"},
			{"", "JSON", configMaps + "/a", "[" + strings.Join(operations, ", ") + "]", "422"},
		})
	})
}

// watched is a cluster in a bubble, with one watch on ConfigMaps.
type watched struct {
	*fakecluster.Cluster
	watch.Interface
	write func(n int)
}

func withWatch(t *testing.T, options metav1.ListOptions, test func(*testing.T, watched)) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fakecluster.Start(t, fakecluster.Options{})
		client := kubernetes.NewForConfigOrDie(cluster.Config()).CoreV1().ConfigMaps("default")
		watcher := testenv.Must(client.Watch(t.Context(), options))(t)
		defer watcher.Stop()
		test(t, watched{cluster, watcher, func(n int) {
			testenv.Must(client.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("c", n)}}, metav1.CreateOptions{}))(t)
		}})
	})
}

func TestAWatchThatIsNotReadEndsWithNoGap(t *testing.T) {
	withWatch(t, metav1.ListOptions{}, func(t *testing.T, w watched) {
		const writes = 10_500
		for n := range writes {
			w.write(n)
		}
		start, read := time.Now(), 0
		for event := range w.ResultChan() {
			if event.Type == watch.Error {
				require.True(t, apierrors.IsResourceExpired(apierrors.FromObject(event.Object)))
				continue
			}
			require.Equal(t, fmt.Sprint("c", read), event.Object.(metav1.Object).GetName())
			read++
		}
		require.Less(t, read, writes)
		require.Zero(t, time.Since(start), "it ended only when it timed out")
	})
}

func TestTheHistoryIsBoundedByBytes(t *testing.T) {
	inBubble(t, fakecluster.Options{NoRequestLog: true}, func(t *testing.T, cluster *fakecluster.Cluster) {
		client, large := core(cluster).CoreV1().ConfigMaps("default"), configMap("default", "large")
		large.BinaryData = map[string][]byte{"ballast": make([]byte, 1_000_000)}
		first := testenv.Must(client.Create(t.Context(), large, create))(t)
		unread := testenv.Must(client.Watch(t.Context(), metav1.ListOptions{ResourceVersion: first.ResourceVersion}))(t)
		for i := range 150 {
			large.Data = map[string]string{"count": fmt.Sprint(i)}
			testenv.Must(client.Update(t.Context(), large, update))(t)
		}
		_, err := client.List(t.Context(), metav1.ListOptions{ResourceVersion: first.ResourceVersion, ResourceVersionMatch: metav1.ResourceVersionMatchExact})
		require.True(t, apierrors.IsResourceExpired(err), "%v", err)
		var last watch.Event
		for event := range unread.ResultChan() {
			last = event
		}
		require.True(t, apierrors.IsResourceExpired(apierrors.FromObject(last.Object)))
	})
}

func TestAWatchGetsBookmarks(t *testing.T) {
	withWatch(t, metav1.ListOptions{ResourceVersion: "100", AllowWatchBookmarks: true, LabelSelector: "none", TimeoutSeconds: new(int64(90))}, func(t *testing.T, w watched) {
		start := time.Now()
		var at []time.Duration
		for event := range w.ResultChan() {
			require.Equal(t, watch.Bookmark, event.Type)
			require.Empty(t, event.Object.(metav1.Object).GetAnnotations())
			at = append(at, time.Since(start))
			w.write(len(at))
		}
		require.Equal(t, []time.Duration{time.Minute, 88 * time.Second}, at)
	})
}

func TestAFaultLagsAndCutsAWatchThatIsOpen(t *testing.T) {
	withWatch(t, metav1.ListOptions{}, func(t *testing.T, w watched) {
		remove, start := w.Inject(fakecluster.Fault{Lag: time.Minute}), time.Now()
		w.write(1)
		w.write(2)
		<-w.ResultChan()
		<-w.ResultChan()
		remove()
		w.write(3)
		<-w.ResultChan()
		require.Equal(t, time.Minute, time.Since(start))

		w.Inject(fakecluster.Fault{Cut: true, Err: apierrors.NewResourceExpired("old")})
		require.True(t, apierrors.IsResourceExpired(apierrors.FromObject((<-w.ResultChan()).Object)))
		w.write(4)
	})
}

func TestARequestTellsItsOutcome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fakecluster.Start(t, fakecluster.Options{})
		cluster.Inject(fakecluster.Fault{Delay: time.Second, Times: 1})
		cluster.Inject(fakecluster.Fault{LoseReply: true, Times: 1})
		play(t, cluster.Config(), []line{
			{"", "POST", configMaps, yamlConfigMap("a", ""), "504"},
			{"", "POST", configMaps, yamlConfigMap("a", ""), "409"},
			{"", "MERGE", configMaps + "/a", "{}", "200"},
		})
		require.Equal(t, `[00:00:00.000 admin create configmaps default/a: 504, changed, hit by a fault, "Timeout: the reply was lost" `+
			`00:00:01.000 admin create configmaps default: 409, "configmaps \"a\" already exists" `+
			`00:00:01.000 admin patch configmaps default/a: 200, unchanged]`, regexp.MustCompile(`\d\d:\d\d:`).ReplaceAllString(fmt.Sprint(cluster.Requests()), "00:00:"))

		failed := &failedTest{TB: t}
		cluster.LogOnFailure(failed)
		require.Contains(t, failed.logged, "already exists")
	})
}

// failedTest has failed and ended.
type failedTest struct {
	testing.TB
	logged string
}

func (*failedTest) Failed() bool                      { return true }
func (*failedTest) Cleanup(cleanup func())            { cleanup() }
func (f *failedTest) Logf(format string, args ...any) { f.logged = fmt.Sprintf(format, args...) }

func TestADeletedClaimIsProtectedUntilAControllerRuns(t *testing.T) {
	const claims = "/api/v1/namespaces/default/persistentvolumeclaims"
	for collects, want := range map[bool]string{false: "200.*deletionTimestamp", true: "404"} {
		synctest.Test(t, func(t *testing.T) {
			config := fakecluster.Start(t, fakecluster.Options{GarbageCollection: collects}).Config()
			play(t, config, []line{
				{"", "POST", claims, "{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}", "201"},
				{"", "DELETE", claims + "/a", "", "200"},
			})
			synctest.Wait()
			play(t, config, []line{{"", "GET", claims + "/a", "", want}})
		})
	}
}

func TestNodePortsAreAllocatedOnce(t *testing.T) {
	const services = "/api/v1/namespaces/default/services"
	onBoth(t, func(t *testing.T, config *rest.Config) {
		play(t, config, []line{
			{"", "POST", services, "{metadata: {name: a}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30007}]}}", "201"},
			{"", "POST", services, "{metadata: {name: b}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30007}]}}", "422.*already allocated"},
			{"", "MERGE", services + "/a", "spec: {ports: [{port: 81}]}", `200.*"nodePort":30007`},
			{"", "MERGE", services + "/a", "spec: {type: ClusterIP}", `200.*"targetPort":81}`},
			{"", "POST", services, "{metadata: {name: b}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30007}]}}", "201"},
			{"", "POST", services, "{metadata: {name: c}, spec: {type: LoadBalancer, ports: [{port: 80}]}}", `201.*"nodePort":3\d{4}`},
		})
	})
}
