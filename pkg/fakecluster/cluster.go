// Package fakecluster is a Kubernetes API server inside a test's process. It needs no binary and no etcd,
// opens no socket, and works in a testing/synctest bubble. Any client runs on its Config.
//
// Requests go through the real server's libraries, so custom resources get its schemas, CEL, defaults,
// server-side apply and errors. The built-in kinds that operators make get their defaults and everyday
// rules. Roles, admission policies and webhooks hold. The garbage collector and the controllers of workloads are [Options].
//
// Where it differs from the server, moving closer to the server is not a breaking change.
package fakecluster

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/server/collector"
	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/workloads"
)

// history is how many changes back a watch or a paged list can resume.
const history = 5000

// Options say what a cluster starts with. The zero value has the built-in kinds and ironpool's.
type Options struct {
	// CRDs are established before New returns. One that is named like a CRD of ironpool's replaces it.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// CRDPaths are files or folders of more CRDs. Other objects in them are ignored. A kubebuilder project's config/crd will do.
	CRDPaths []string
	// Objects are created with their status, UID and timestamps, and so are the namespaces that they need.
	// An invalid one is an error, but no policy or admission webhook is asked. They may be lists.
	Objects []runtime.Object

	// ObjectPaths are files or folders of more objects, such as a kubebuilder project's config/rbac and config/webhook.
	// An object with no namespace goes to the one that the others of its path have, or else to "default".
	ObjectPaths []string
	// GarbageCollection deletes or orphans objects with their owners, in the background as on a real cluster.
	GarbageCollection bool
	// NamespaceDeletion empties and removes a deleted namespace, which otherwise stays Terminating.
	NamespaceDeletion bool
	// Workloads runs Deployments, StatefulSets, DaemonSets, Jobs and their pods, binds claims, and gives each namespace
	// its account. It implies GarbageCollection and NamespaceDeletion. No container runs.
	Workloads bool
	// PodFate says what becomes of a pod, each time that its containers start. It implies Workloads.
	// Without it a pod that restarts Always is ready at once, and any other succeeds after a second.
	PodFate func(*corev1.Pod) PodFate
	// WebhookHandler answers for every webhook, by its path, with no socket or certificate. Without it, or a manager
	// of fakemanager.New, a webhook is called at its URL, and one that names a service fails as an unreachable one does.
	WebhookHandler http.Handler
	// NoRequestLog leaves Requests empty, so that a cluster which runs for long does not grow.
	NoRequestLog bool
}

// Cluster is a running fake cluster. Its methods are safe for concurrent use.
type Cluster struct {
	server  *memserver.Server
	traffic *traffic
}

// Start is New for a test, which fails if the cluster cannot start. The test's cleanup closes it.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	cluster, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return cluster
}

// New returns a cluster that is ready for requests. The caller must Close it.
func New(options Options) (*Cluster, error) {
	server, err := newServer(options)
	if err != nil {
		return nil, fmt.Errorf("fakecluster: %w", err)
	}
	if err := prepare(server, options); err != nil {
		server.Close()
		return nil, fmt.Errorf("fakecluster: %w", err)
	}
	return &Cluster{server, newTraffic(server, !options.NoRequestLog)}, nil
}

// prepare starts the loops last, so that the order of the seeds does not matter to them.
func prepare(server *memserver.Server, options Options) error {
	if err := addSeeds(context.Background(), server, options); err != nil {
		return err
	}
	if err := server.AddInitialRoles(); err != nil {
		return err
	}
	runsWorkloads := options.Workloads || options.PodFate != nil
	if runsWorkloads {
		if err := workloads.Start(server, fates(options.PodFate)); err != nil {
			return err
		}
	}
	loops := collector.Options{Garbage: options.GarbageCollection || runsWorkloads, Namespaces: options.NamespaceDeletion || runsWorkloads}
	if loops == (collector.Options{}) {
		return nil
	}
	return collector.Start(server, loops)
}

// Config returns a new configuration for the cluster's administrator. It has no rate limit, and works only in this process.
func (c *Cluster) Config() *rest.Config { return c.server.Config(c.traffic) }

// Close ends the cluster's watches and goroutines. Later requests fail. It may be called again.
func (c *Cluster) Close() { c.server.Close() }
