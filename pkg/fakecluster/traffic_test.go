package fakecluster_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func TestRequestsAreThoseOfClients(t *testing.T) {
	cluster := fakecluster.Start(t, fakecluster.Options{GarbageCollection: true})
	config := cluster.Config()
	config.Impersonate = rest.ImpersonationConfig{UserName: "operator", Groups: []string{"system:masters"}}
	pools := versioned.NewForConfigOrDie(config).KarpenterV1beta1().OpenshiftNodePools()
	pool := testenv.Must(pools.Create(t.Context(), fixture.Pool("p"), metav1.CreateOptions{FieldManager: "me"}))(t)
	testenv.Must(pools.UpdateStatus(t.Context(), pool, update))(t)

	requests := cluster.Requests()
	require.Len(t, requests, 3, "an update reads the object first")
	require.Equal(t, "create", requests[0].Verb)
	require.Equal(t, "me", requests[0].Query.Get("fieldManager"))
	require.Contains(t, string(requests[0].Body), `"name":"p"`)
	last := requests[2]
	require.Equal(t, []string{"update", "openshiftnodepools", "status", "p", "operator"},
		[]string{last.Verb, last.Resource.Resource, last.Subresource, last.Name, last.User})
}

func TestFaultFailsChosenRequestsAndWritesNothing(t *testing.T) {
	cluster := fakecluster.Start(t, fakecluster.Options{})
	maps := core(cluster).CoreV1().ConfigMaps("default")
	cluster.Inject(fakecluster.Fault{
		Match: func(r fakecluster.Request) bool { return r.Verb == "create" },
		Err:   apierrors.NewServiceUnavailable("not now"),
		Times: 1,
	})
	require.Empty(t, testenv.Must(maps.List(t.Context(), all))(t).Items)
	_, err := maps.Create(t.Context(), configMap("", "a"), create)
	require.True(t, apierrors.IsServiceUnavailable(err), "%v", err)
	testenv.Must(maps.Create(t.Context(), configMap("", "a"), create))(t)

	remove := cluster.Inject(fakecluster.Fault{Err: errors.New("plain")})
	_, err = maps.Watch(t.Context(), all)
	require.True(t, apierrors.IsInternalError(err), "%v", err)
	remove()
	testenv.Must(maps.Get(t.Context(), "a", get))(t)
}

func TestDelayHeedsTheContext(t *testing.T) {
	inBubble(t, fakecluster.Options{}, func(t *testing.T, cluster *fakecluster.Cluster) {
		maps := core(cluster).CoreV1().ConfigMaps("default")
		cluster.Inject(fakecluster.Fault{Delay: time.Hour})
		began := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := maps.Create(ctx, configMap("", "late"), create)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		require.Empty(t, testenv.Must(maps.List(t.Context(), all))(t).Items)
		require.Equal(t, time.Hour+time.Second, time.Since(began))
	})
}
