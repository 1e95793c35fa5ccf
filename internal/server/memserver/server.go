// Package memserver is an API server on a memstore. Decoding, strategies, field management and errors
// are the real server's own code; this package routes requests to it.
package memserver

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/endpoints/filters"
	"k8s.io/apiserver/pkg/endpoints/filters/impersonation"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/ironpool-dev/ironpool/internal/server/access"
	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/policies"
	"github.com/ironpool-dev/ironpool/internal/server/webhooks"
)

// Options say what a Server is.
type Options struct {
	// Clock, if set, gives the times of creation, deletion and managedFields.
	Clock clock.PassiveClock
	// History is how many changes back a watch or a paged list can resume.
	History int
	// Bare leaves out the initial namespaces, and every rule of admission that could refuse a write.
	Bare bool
	// Established, if set, are the first CRDs, in place of ironpool's.
	Established Established
	// Without names CRDs of ironpool's to leave out.
	Without []string
	// WebhookHandler, if set, answers for every webhook that no manager has.
	WebhookHandler http.Handler
}

// Server is one cluster. It runs no goroutine between requests until a CRD is written or Go is called.
type Server struct {
	store       *memstore.Store
	bare        bool
	handler     http.Handler
	definitions *definitions
	access      *access.Control
	route       webhooks.Route
	policies    func() (*policies.Admission, error)
	webhooks    func() (*webhooks.Admission, error)
	// aggregating keeps an older state of the ClusterRoles from being written last.
	aggregating sync.Mutex

	// open ends when the server closes.
	open    context.Context
	cancel  context.CancelFunc
	working sync.WaitGroup
	// serving is read-locked by every request, so that Close can wait for them.
	serving sync.RWMutex
}

// New returns a server that has ironpool's CRDs.
func New(options Options) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{store: memstore.New(options.Clock, options.History), bare: options.Bare, open: ctx, cancel: cancel}
	s.access, s.policies, s.webhooks = access.New(s.store), sync.OnceValues(s.newPolicies), sync.OnceValues(s.newWebhooks)
	s.route.Fallback = options.WebhookHandler
	s.definitions = newDefinitions(s, options)
	if !options.Bare {
		for _, record := range builtin.Initial() {
			s.store.Plant(record)
		}
	}
	s.handler = filters.WithWarningRecorder(impersonation.WithImpersonation(authorized(http.HandlerFunc(s.dispatch)), access.OfRequest, builtin.Codecs()))
	return s
}

// authorized spares the administrator's requests the cost of the filter.
func authorized(next http.Handler) http.Handler {
	filtered := filters.WithAuthorization(next, access.OfRequest, builtin.Codecs())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if who, _ := request.UserFrom(r.Context()); !access.IsUnlimited(who) {
			filtered.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// The real server sets this limit of the library's as it starts. With none, a few copies in a JSON patch fill the memory.
func init() {
	jsonpatch.AccumulatedCopySizeLimit = cmp.Or(jsonpatch.AccumulatedCopySizeLimit, builtin.MaxBodyBytes)
}

// Store returns the server's objects.
func (s *Server) Store() *memstore.Store { return s.store }

// Go runs a controller until the server closes, and Close waits for it.
func (s *Server) Go(run func(context.Context)) {
	s.working.Go(func() { run(s.open) })
}

// Close ends every watch and controller, and waits for them. Later requests fail.
func (s *Server) Close() {
	s.cancel()
	s.serving.Lock()
	defer s.serving.Unlock()
	s.working.Wait()
}

// Config returns the configuration of a client whose requests go to handler, which is the server or wraps it.
func (s *Server) Config(handler http.Handler) *rest.Config {
	return &rest.Config{Host: Host, Transport: transport{s, handler}, QPS: -1}
}

// Parse says what a request asks for.
func Parse(r *http.Request) (*request.RequestInfo, error) { return parser.NewRequestInfo(r) }

var parser = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

type serverKey struct{}

// ServeHTTP implements http.Handler. A store in the request's context is used in place of the server's.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	info, err := Parse(r)
	if err != nil {
		Fail(w, r, apierrors.NewBadRequest(err.Error()))
		return
	}
	who := s.access.Authenticate(r)
	if who == nil {
		Fail(w, r, apierrors.NewUnauthorized("Unauthorized"))
		return
	}
	ctx := access.With(context.WithValue(audit.WithAuditContext(r.Context()), serverKey{}, s), s.access)
	if info.Verb != "watch" {
		// It takes a moment at most. Cut short, the server's code would log that and sleep, which a synctest bubble does not survive.
		ctx = context.WithoutCancel(ctx)
	}
	if memstore.From(ctx) == nil {
		ctx = memstore.WithStore(ctx, s.store)
	}
	if info.Verb == "deletecollection" && !r.URL.Query().Has("limit") {
		ctx = memstore.Unpaged(ctx)
	}
	ctx = request.WithRequestInfo(ctx, info)
	ctx = request.WithUser(ctx, who)
	ctx = request.WithReceivedTimestamp(ctx, time.Now())
	s.handler.ServeHTTP(w, r.WithContext(ctx))
}

func (s *Server) dispatch(w http.ResponseWriter, r *http.Request) {
	info, _ := request.RequestInfoFrom(r.Context())
	if !info.IsResourceRequest {
		s.describe(w, r)
		return
	}
	handler, err := s.handlerFor(info)
	switch {
	case err != nil:
		Fail(w, r, err)
	case handler == nil:
		notFound(w, r)
	default:
		handler.ServeHTTP(w, r)
	}
}

// handlerFor returns nil for a path that the server does not have.
func (s *Server) handlerFor(info *request.RequestInfo) (http.Handler, error) {
	asked := schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource}
	resource := builtin.Lookup(asked)
	if resource == nil {
		return s.definitions.handlerFor(asked.GroupResource())
	}
	acrossNamespaces := info.Verb == "list" || info.Verb == "watch"
	switch {
	case resource.Namespaced && info.Namespace == "" && !acrossNamespaces:
		return nil, nil
	case !resource.Namespaced && info.Namespace != "" && resource.Kind.Kind != "Namespace":
		return nil, nil
	}
	handler, err := resource.Handler(info.Subresource, info.Verb, admitter{})
	switch {
	case handler == nil || acrossNamespaces || info.Verb == "get":
		return handler, err
	case resource.GroupResource() == builtin.Definitions:
		return s.definitions.afterWrite(handler), nil
	case resource.Kind.Kind == "ClusterRole":
		return s.thenAggregate(handler), nil
	}
	return handler, nil
}

// Fail answers with an error, as a Status.
func Fail(w http.ResponseWriter, r *http.Request, err error) {
	responsewriters.ErrorNegotiated(err, builtin.Codecs(), schema.GroupVersion{}, w, r)
}

// notFound answers as the real server does: with a Status inside a built-in group, and elsewhere with plain text.
func notFound(w http.ResponseWriter, r *http.Request) {
	inGroup := func(resource *builtin.Resource) bool {
		return strings.HasPrefix(r.URL.Path, builtin.PathOf(resource.Kind.GroupVersion())+"/")
	}
	if !slices.ContainsFunc(builtin.Resources(), inGroup) {
		http.NotFound(w, r)
		return
	}
	Fail(w, r, apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false))
}

// Host is the address in every Config. Nothing ever dials it.
const Host = "http://fakecluster.invalid"
