// Package fakecluster is a Kubernetes API server inside a test's process. It needs no binary and no etcd,
// opens no socket, and works in a testing/synctest bubble. Any client runs on its Config.
//
// Requests go through the real server's libraries, so custom resources get its schemas, CEL, defaults,
// server-side apply and errors. The built-in kinds that operators make get their defaults and everyday
// rules. RBAC, webhooks and the garbage collector are [Options]. No other controller runs.
//
// Where it differs from the server, moving closer to the server is not a breaking change.
package fakecluster

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/server/collector"
	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/webhooks"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// history is how many changes back a watch or a paged list can resume.
const history = 5000

// Options say what a cluster starts with. The zero value has the built-in kinds and ironpool's.
type Options struct {
	// CRDs are established before New returns. One that is named like a CRD of ironpool's replaces it.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// CRDPaths are files or folders of more CRDs. Other objects in them are ignored.
	CRDPaths []string
	// Objects are created with their status, UID and timestamps, and so are the namespaces that they need.
	// An invalid one is an error. They may be lists.
	Objects []runtime.Object

	// ObjectPaths are files or folders of more objects, such as a kubebuilder project's config/rbac and config/webhook.
	// An object with no namespace goes to the one that the others of its path have, or else to "default".
	ObjectPaths []string
	// GarbageCollection deletes or orphans objects with their owners, in the background as on a real cluster.
	GarbageCollection bool
	// NamespaceDeletion empties and removes a deleted namespace, which otherwise stays Terminating.
	NamespaceDeletion bool
	// AdmissionPolicies enforces ValidatingAdmissionPolicies. Those in Objects hold at once, and later
	// ones within a second. Requests come from the user "admin", unless the client impersonates another.
	AdmissionPolicies bool
	// Webhooks calls mutating, validating and conversion webhooks, each at its URL. One that names a service
	// fails as an unreachable one does. Admission webhooks are not called for Objects.
	Webhooks bool
	// WebhookHandler answers for every webhook, by its path, with no socket or certificate. It implies Webhooks.
	WebhookHandler http.Handler
	// RBAC holds every user but "admin" to their roles. See [Cluster.ConfigFor] and [Cluster.DeniedRights].
	RBAC bool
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
	definitions, err := manifest.Reader{}.CRDs(options.CRDPaths...)
	if err != nil {
		return nil, fmt.Errorf("fakecluster: %w", err)
	}
	options.CRDs = slices.Concat(options.CRDs, definitions)
	var given []string
	for i, crd := range options.CRDs {
		if crd == nil {
			return nil, fmt.Errorf("fakecluster: CRD %d is nil", i)
		}
		given = append(given, crd.Name)
	}
	serverOptions := memserver.Options{History: history, Without: given}
	if options.Webhooks = options.Webhooks || options.WebhookHandler != nil; options.Webhooks {
		serverOptions.Webhooks = &webhooks.Route{Handler: options.WebhookHandler}
	}
	server := memserver.New(serverOptions)
	if err := prepare(server, options); err != nil {
		server.Close()
		return nil, fmt.Errorf("fakecluster: %w", err)
	}
	return &Cluster{server, newTraffic(server, !options.NoRequestLog)}, nil
}

// prepare starts the loops last, so that the order of the seeds does not matter to them.
func prepare(server *memserver.Server, options Options) error {
	ctx := context.Background()
	if err := server.Install(ctx, options.CRDs...); err != nil {
		return err
	}
	if err := addSeeds(ctx, server, options); err != nil {
		return err
	}
	if options.RBAC {
		if err := server.EnforceRBAC(ctx); err != nil {
			return err
		}
	}
	if options.Webhooks {
		if err := server.CallWebhooks(); err != nil {
			return err
		}
	}
	if options.AdmissionPolicies {
		if err := server.EnforcePolicies(); err != nil {
			return err
		}
	}
	if options.GarbageCollection || options.NamespaceDeletion {
		return collector.Start(server, collector.Options{Garbage: options.GarbageCollection, Namespaces: options.NamespaceDeletion})
	}
	return nil
}

// Config returns a new configuration for a client of the cluster. It has no rate limit, and works only in this process.
func (c *Cluster) Config() *rest.Config { return c.server.Config(c.traffic) }

// Close ends the cluster's watches and goroutines. Later requests fail. It may be called again.
func (c *Cluster) Close() { c.server.Close() }
