package memserver

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

// Transport hands requests straight to a handler. It opens no socket.
type Transport struct{ Handler http.Handler }

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	request = request.WithContext(ctx)
	if request.Body == nil {
		request.Body = http.NoBody
	}
	if request.URL.Query().Get("watch") != "true" {
		defer cancel()
		recorder := httptest.NewRecorder()
		t.Handler.ServeHTTP(recorder, request)
		response := recorder.Result()
		response.Request = request
		return response, nil
	}

	reader, writer := io.Pipe()
	s := &stream{PipeWriter: writer, header: http.Header{}, started: make(chan *http.Response, 1)}
	body := &streamBody{PipeReader: reader, cancel: cancel}
	body.serving.Go(func() {
		t.Handler.ServeHTTP(s, request)
		s.Flush()
		writer.CloseWithError(nil)
	})
	response := <-s.started
	response.Request, response.Body = request, body
	return response, nil
}

// stream is the server's end of a watch.
type stream struct {
	*io.PipeWriter
	header  http.Header
	once    sync.Once
	started chan *http.Response
}

func (s *stream) Header() http.Header { return s.header }

func (s *stream) WriteHeader(code int) {
	s.once.Do(func() { s.started <- &http.Response{StatusCode: code, Header: s.header.Clone()} })
}

func (s *stream) Write(data []byte) (int, error) {
	s.Flush()
	if n, err := s.PipeWriter.Write(data); !errors.Is(err, io.ErrClosedPipe) {
		return n, err
	}
	return len(data), nil // the client stopped the watch, which the server need not log
}

func (s *stream) Flush() { s.WriteHeader(http.StatusOK) }

// CloseNotify is never signalled, but the server's wrappers keep Flush only on a writer that has it.
func (s *stream) CloseNotify() <-chan bool { return nil }

// streamBody is the client's end. Closing it waits for the server's goroutines.
type streamBody struct {
	*io.PipeReader
	cancel  context.CancelFunc
	serving sync.WaitGroup
}

func (b *streamBody) Read(data []byte) (int, error) {
	n, err := b.PipeReader.Read(data)
	if errors.Is(err, io.ErrClosedPipe) {
		err = io.EOF // the client stopped the watch
	}
	return n, err
}

func (b *streamBody) Close() error {
	b.cancel()
	err := b.PipeReader.Close()
	b.serving.Wait()
	return err
}
