package controller

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// fillTimeout is how long a cache may take to fill before that counts as a fault.
const fillTimeout = 5 * time.Minute

// Health holds the checks behind /healthz and /readyz.
type Health struct {
	// liveness fails where a restart might help. readiness also fails while the controller starts.
	liveness, readiness checks
}

type checks struct {
	all sync.Map // of *func() error
}

// add adds a check until ctx ends.
func (c *checks) add(ctx context.Context, check func() error) {
	c.all.Store(&check, nil)
	context.AfterFunc(ctx, func() { c.all.Delete(&check) })
}

func (c *checks) run() (faults error) {
	for check := range c.all.Range {
		faults = errors.Join(faults, (*check.(*func() error))())
	}
	return faults
}

func (h *Health) ready() error { return errors.Join(h.liveness.run(), h.readiness.run()) }

// Starting makes /readyz fail until started is called, or ctx ends.
func (h *Health) Starting(ctx context.Context, waitingFor string) (started func()) {
	ctx, cancel := context.WithCancel(ctx)
	h.readiness.add(ctx, func() error { return errors.New("waiting for " + waitingFor) })
	return cancel
}

// Require makes the probe fail while an informer cannot keep its cache current. Call it before the informer runs.
func (h *Health) Require(ctx context.Context, resource string, informer cache.SharedInformer) error {
	type fault struct {
		cause error
		// at is how far the informer had come. The fault is over once it gets further.
		at string
	}
	var last atomic.Pointer[fault]
	started := time.Now()
	h.liveness.add(ctx, func() error {
		if f := last.Load(); f != nil && f.at == informer.LastSyncResourceVersion() {
			return fmt.Errorf("cannot watch %s: %w", resource, f.cause)
		}
		if !informer.HasSynced() && time.Since(started) > fillTimeout {
			return fmt.Errorf("the server has not listed %s in %s", resource, fillTimeout)
		}
		return nil
	})
	return informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, reflector *cache.Reflector, err error) {
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
		last.Store(&fault{cause: err, at: reflector.LastSyncResourceVersion()})
	})
}

func serveHealth(ctx context.Context, address string, health *Health, metrics *Metrics) (stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve /healthz: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(metrics.registry, promhttp.HandlerOpts{}))
	mux.Handle("/healthz", probe(health.liveness.run))
	mux.Handle("/readyz", probe(health.ready))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}
	served := make(chan struct{})
	go func() {
		defer close(served)
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			klog.FromContext(ctx).Error(err, "Cannot serve /healthz")
		}
	}()
	klog.FromContext(ctx).Info("Serving /healthz", "address", listener.Addr().String())
	return func() {
		if err := server.Close(); err != nil {
			klog.FromContext(ctx).Error(err, "Cannot close /healthz")
		}
		<-served
	}, nil
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}
