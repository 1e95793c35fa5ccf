package fakecluster

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/responsewriter"

	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// traffic stands between the clients and the server. It keeps the log, and applies the faults.
type traffic struct {
	server   *memserver.Server
	keepsLog bool

	mu      sync.Mutex
	log     []Request
	faults  []*injected
	watches map[*exchange]struct{}
}

func newTraffic(server *memserver.Server, keepsLog bool) *traffic {
	return &traffic{server: server, keepsLog: keepsLog, watches: map[*exchange]struct{}{}}
}

// exchange is a request on its way. It writes the answer, and notes the outcome in the log.
type exchange struct {
	http.ResponseWriter
	traffic *traffic
	request Request
	// position is the request's in the log.
	position int
	code     int

	// These are for a watch. The traffic's mutex guards lags.
	lags []*injected
	cut  chan error
}

func (t *traffic) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	info, err := memserver.Parse(r)
	who := t.server.Access().Authenticate(r)
	if err != nil || !info.IsResourceRequest || who == nil {
		t.server.ServeHTTP(w, r)
		return
	}
	// One byte over the limit is enough for the server to refuse it.
	body, err := io.ReadAll(io.LimitReader(r.Body, builtin.MaxBodyBytes+1))
	if err != nil {
		memserver.Fail(w, r, apierrors.NewBadRequest(err.Error()))
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	e := &exchange{ResponseWriter: w, traffic: t, request: Request{
		Verb:        info.Verb,
		Resource:    schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource},
		Subresource: info.Subresource,
		Namespace:   info.Namespace,
		Name:        info.Name,
		User:        cmp.Or(r.Header.Get("Impersonate-User"), who.GetName()),
		Query:       r.URL.Query(),
		Body:        body,
		ContentType: r.Header.Get("Content-Type"),
		Time:        time.Now(),
	}}
	faults := e.begin()
	defer e.end()
	if err := e.serve(r.WithContext(e.observed(r.Context())), faults); err != nil {
		memserver.Fail(e, r, err)
	}
}

// begin logs the request, and returns the faults that were injected before it.
func (e *exchange) begin() []*injected {
	t := e.traffic
	t.mu.Lock()
	defer t.mu.Unlock()
	if e.position = len(t.log); t.keepsLog {
		t.log = append(t.log, e.request)
	}
	if e.request.Verb == "watch" {
		e.cut = make(chan error, 1)
		t.watches[e] = struct{}{}
	}
	return t.faults
}

func (e *exchange) end() {
	e.traffic.mu.Lock()
	defer e.traffic.mu.Unlock()
	delete(e.traffic.watches, e)
}

func (e *exchange) observed(ctx context.Context) context.Context {
	if e.request.Verb == "watch" {
		return memstore.WithTap(ctx, memstore.Tap{Lag: e.lag, Cut: e.cut})
	}
	return memstore.OnChange(ctx, func(change memstore.Change) {
		e.note(func(r *Request) {
			if r.Changed = true; r.Verb == "create" {
				r.created = change.Identity().Name
			}
		})
	})
}

// serve returns the error that a fault answers with.
func (e *exchange) serve(r *http.Request, faults []*injected) error {
	for _, fault := range faults {
		if !fault.hits(e.request) {
			continue
		}
		e.disturb(fault)
		if err := fault.wait(r.Context()); err != nil {
			return err
		}
		if fault.LoseReply {
			e.traffic.server.ServeHTTP(httptest.NewRecorder(), r)
		}
		if err := fault.answer(); err != nil {
			return err
		}
	}
	e.traffic.server.ServeHTTP(responsewriter.WrapForHTTP1Or2(e), r)
	return nil
}

func (e *exchange) note(outcome func(*Request)) {
	if !e.traffic.keepsLog {
		return
	}
	e.traffic.mu.Lock()
	defer e.traffic.mu.Unlock()
	outcome(&e.traffic.log[e.position])
}

// Unwrap lets the server flush a watch.
func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

func (e *exchange) WriteHeader(code int) {
	e.code = code
	e.note(func(r *Request) { r.Code = code })
	e.ResponseWriter.WriteHeader(code)
}

func (e *exchange) Write(data []byte) (int, error) {
	if e.code == 0 {
		e.WriteHeader(http.StatusOK)
	}
	if e.code >= http.StatusBadRequest {
		e.note(func(r *Request) { r.Refusal = cmp.Or(r.Refusal, messageOf(data)) })
	}
	return e.ResponseWriter.Write(data)
}

// messageOf reads an error's body, which is a Status or else plain text.
func messageOf(body []byte) string {
	var status metav1.Status
	if err := runtime.DecodeInto(builtin.Codecs().UniversalDeserializer(), body, &status); err != nil {
		return strings.TrimSpace(string(body))
	}
	return status.Message
}
