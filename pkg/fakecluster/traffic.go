package fakecluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memserver"
)

// Request is one that a client has made. The cluster's own loops, and discovery, make none that count.
type Request struct {
	// Verb is get, list, watch, create, update, patch, delete or deletecollection.
	Verb        string
	Resource    schema.GroupVersionResource
	Subresource string
	Namespace   string
	// Name is empty for a create, whose Body has it.
	Name string
	// User is "admin", or whom the client impersonates.
	User  string
	Query url.Values
	// Body is encoded as ContentType says. Typed clients send built-in kinds as protobuf.
	Body        []byte
	ContentType string
}

// Fault makes chosen requests slow, or fail.
type Fault struct {
	// Match chooses the requests, and may be called concurrently. Nil chooses all.
	Match func(Request) bool
	// Delay passes before the request is served or fails. The request's context cuts it short.
	Delay time.Duration
	// Err is the answer, and nothing is written. Make it with k8s.io/apimachinery/pkg/api/errors: any other is a 500.
	Err error
	// Times is how many requests it affects. Zero is all.
	Times int
}

// Requests returns the requests so far, in the order of their arrival.
func (c *Cluster) Requests() []Request {
	c.traffic.mu.Lock()
	defer c.traffic.mu.Unlock()
	return slices.Clone(c.traffic.log)
}

// Inject adds a fault until remove is called. Of the faults that match a request, the oldest applies.
func (c *Cluster) Inject(fault Fault) (remove func()) {
	t, added := c.traffic, &injected{Fault: fault}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.faults = append(t.faults, added)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.faults = slices.DeleteFunc(slices.Clone(t.faults), func(f *injected) bool { return f == added })
	}
}

type injected struct {
	Fault
	matched atomic.Int64
}

// traffic stands between the clients and the server.
type traffic struct {
	next     http.Handler
	keepsLog bool

	mu     sync.Mutex
	log    []Request
	faults []*injected
}

func (t *traffic) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if info, err := memserver.Parse(r); err == nil && info.IsResourceRequest {
		if err := t.pass(r, info); err != nil {
			memserver.Fail(w, r, err)
			return
		}
	}
	t.next.ServeHTTP(w, r)
}

// pass notes a request, and returns the error that it is to fail with.
func (t *traffic) pass(r *http.Request, info *request.RequestInfo) error {
	// One byte over the limit is enough for the server to refuse it.
	body, err := io.ReadAll(io.LimitReader(r.Body, builtin.MaxBodyBytes+1))
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	made := Request{
		Verb:        info.Verb,
		Resource:    schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource},
		Subresource: info.Subresource,
		Namespace:   info.Namespace,
		Name:        info.Name,
		User:        cmp.Or(r.Header.Get("Impersonate-User"), memserver.Admin),
		Query:       r.URL.Query(),
		Body:        body,
		ContentType: r.Header.Get("Content-Type"),
	}
	t.mu.Lock()
	if t.keepsLog {
		t.log = append(t.log, made)
	}
	faults := t.faults
	t.mu.Unlock()

	for _, fault := range faults {
		if (fault.Match == nil || fault.Match(made)) && (fault.Times == 0 || fault.matched.Add(1) <= int64(fault.Times)) {
			return fault.strike(r.Context())
		}
	}
	return nil
}

func (f *Fault) strike(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return apierrors.NewTimeoutError(ctx.Err().Error(), 0)
	case <-time.After(f.Delay):
	}
	if f.Err == nil {
		return nil
	}
	if status, isStatus := errors.AsType[*apierrors.StatusError](f.Err); isStatus {
		return status
	}
	return apierrors.NewInternalError(f.Err)
}
