package memserver

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/server/webhooks"
)

var errClosed = errors.New("the fake cluster is closed")

// transport hands requests straight to a handler. It opens no socket.
type transport struct {
	server  *Server
	handler http.Handler
}

// Of returns the server of a config that its Config has made, or nil.
func Of(config *rest.Config) *Server {
	own, _ := config.Transport.(transport)
	return own.server
}

// RoundTrip implements http.RoundTripper.
func (t transport) RoundTrip(sent *http.Request) (response *http.Response, err error) {
	if sent.Body != nil {
		defer func() { err = errors.Join(err, sent.Body.Close()) }()
	}
	if offer := webhooks.OfferIn(sent); offer != nil {
		if err := t.server.accept(offer); err != nil {
			return nil, err
		}
		return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody, Request: sent}, nil
	}
	ctx, finish, err := t.server.begin(sent.Context())
	if err != nil {
		return nil, err
	}
	received := sent.Clone(ctx)
	if received.Body == nil {
		received.Body = http.NoBody
	}
	if info, unparsed := Parse(received); unparsed == nil && info.Verb == "watch" {
		response, err = t.stream(received, finish)
	} else {
		defer finish()
		recorder := httptest.NewRecorder()
		t.handler.ServeHTTP(recorder, received)
		response, err = recorder.Result(), context.Cause(ctx)
	}
	if err != nil {
		return nil, err
	}
	response.Request = sent
	return response, nil
}

// begin counts a request as running until finish is called. Its context also ends when the server closes.
func (s *Server) begin(parent context.Context) (ctx context.Context, finish func(), err error) {
	if err := parent.Err(); err != nil {
		return nil, nil, err
	}
	if !s.serving.TryRLock() {
		return nil, nil, errClosed
	}
	select {
	case <-s.open.Done():
		s.serving.RUnlock()
		return nil, nil, errClosed
	default:
	}
	ctx, cancel := context.WithCancelCause(parent)
	forget := context.AfterFunc(s.open, func() { cancel(errClosed) })
	return ctx, func() {
		forget()
		cancel(io.EOF)
		s.serving.RUnlock()
	}, nil
}

// stream returns once the handler has sent its headers.
func (t transport) stream(received *http.Request, finish func()) (*http.Response, error) {
	ctx, stop := context.WithCancelCause(received.Context())
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(endOfStream(ctx)) })
	served := &stream{writer: writer, header: http.Header{}, started: make(chan *http.Response, 1)}
	body := &streamBody{Reader: reader, stop: stop, finished: make(chan struct{})}
	var early error
	go func() {
		defer close(body.finished)
		defer finish()
		served.starting = func() { early = context.Cause(ctx) }
		t.handler.ServeHTTP(served, received.WithContext(ctx))
		served.Flush()
	}()
	response := <-served.started
	if early != nil {
		return nil, early
	}
	response.Body = body
	return response, nil
}

// endOfStream is what the client reads last. To it, a server that closes has ended the watch.
func endOfStream(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, errClosed) {
		return cause
	}
	return io.EOF
}

// stream is the server's end of a watch.
type stream struct {
	writer   io.Writer
	header   http.Header
	once     sync.Once
	starting func()
	started  chan *http.Response
}

func (s *stream) Header() http.Header { return s.header }

func (s *stream) WriteHeader(code int) {
	s.once.Do(func() {
		s.starting()
		s.started <- &http.Response{StatusCode: code, Header: s.header.Clone(), ContentLength: -1}
	})
}

func (s *stream) Write(data []byte) (int, error) {
	s.Flush()
	if n, err := s.writer.Write(data); !errors.Is(err, io.ErrClosedPipe) {
		return n, err
	}
	return len(data), nil // the client stopped the watch, which the server need not log
}

func (s *stream) Flush() { s.WriteHeader(http.StatusOK) }

// CloseNotify is never signalled, but the server's wrappers keep Flush only on a writer that has it.
func (s *stream) CloseNotify() <-chan bool { return nil }

// streamBody is the client's end. Closing it waits for the server's goroutines.
type streamBody struct {
	io.Reader
	stop     context.CancelCauseFunc
	finished chan struct{}
}

func (b *streamBody) Close() error {
	b.stop(io.EOF)
	<-b.finished
	return nil
}
