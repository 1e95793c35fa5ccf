package fakecluster

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/ironpool-dev/ironpool/internal/server/loopback"
)

// After it has logged an error, apimachinery sleeps until a millisecond has passed since the last one. A synctest
// bubble's clock starts in the year 2000, so there that sleep would last decades. A test keeps the log, and loses the sleep.
func init() {
	if testing.Testing() {
		utilruntime.ErrorHandlers = utilruntime.ErrorHandlers[:1]
	}
}

// LogOnFailure logs the last writes and refusals if the test fails. It leaves out the writes to Leases and Events that succeed.
func (c *Cluster) LogOnFailure(t testing.TB) {
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		var lines []string
		for _, r := range c.Requests() {
			isRoutine := r.Resource.Resource == "leases" || r.Resource.Resource == "events"
			if r.Refusal != "" || (r.IsWrite() && !isRoutine) {
				lines = append(lines, r.String())
			}
		}
		const most = 30
		t.Logf("the cluster's last writes and refusals:\n%s", strings.Join(lines[max(0, len(lines)-most):], "\n"))
	})
}

// Serve opens the cluster to kubectl and other programs until the test ends, and returns the path of a kubeconfig.
// It listens on loopback, with TLS and a random token, so it is not for a synctest bubble.
func (c *Cluster) Serve(t testing.TB) (kubeconfig string) {
	t.Helper()
	kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	ctx, stop := context.WithCancel(context.Background())
	serving, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- loopback.Serve(ctx, c.Config().Transport, kubeconfig, func(string) { close(serving) })
	}()
	select {
	case err := <-ended:
		stop()
		t.Fatalf("fakecluster: %v", err)
	case <-serving:
	}
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Errorf("fakecluster: %v", err)
		}
	})
	return kubeconfig
}
