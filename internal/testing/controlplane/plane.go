// Package controlplane runs an API server on loopback, for tests and demos. With the build tag
// realserver that is kube-apiserver and etcd. Without it, it is the fake cluster, which needs no binary.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"k8s.io/client-go/rest"
)

// Plane is a running control plane with no CRDs.
type Plane struct {
	// Config is an administrator's, with no rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file for the same user.
	Kubeconfig string

	dir    string
	server server
	stops  []func() error
}

// Start starts a control plane. The caller must Stop it.
func Start(ctx context.Context) (*Plane, error) {
	dir, err := os.MkdirTemp("", "ironpool-plane-")
	if err != nil {
		return nil, err
	}
	p := &Plane{dir: dir, stops: []func() error{func() error { return os.RemoveAll(dir) }}}
	if err := p.startServer(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start the control plane: %w", err), p.Stop())
	}
	return p, nil
}

// Stop ends every process of the plane and removes its files.
func (p *Plane) Stop() error {
	var errs []error
	for _, stop := range slices.Backward(p.stops) {
		errs = append(errs, stop())
	}
	p.stops = nil
	return errors.Join(errs...)
}
