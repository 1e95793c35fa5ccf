// Package controlplane runs an API server on loopback, for tests and demos: kube-apiserver and etcd, or the fake
// cluster, which needs no binary. Both heed roles and admission policies.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// Plane is a running control plane with no CRDs.
type Plane struct {
	// Config is an administrator's, with no rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file for the same user.
	Kubeconfig string

	dir string
	// Either real or fake is set.
	real  *realServer
	fake  *fakecluster.Cluster
	stops []func() error
}

// StartReal starts kube-apiserver and etcd. The caller must Stop the plane.
func StartReal(ctx context.Context) (*Plane, error) { return start(ctx, (*Plane).startReal) }

// StartFake starts a fake cluster. The caller must Stop the plane.
func StartFake(ctx context.Context) (*Plane, error) { return start(ctx, (*Plane).startFake) }

func start(ctx context.Context, startServer func(*Plane, context.Context) error) (*Plane, error) {
	dir, err := os.MkdirTemp("", "ironpool-plane-")
	if err != nil {
		return nil, err
	}
	p := &Plane{dir: dir, stops: []func() error{func() error { return os.RemoveAll(dir) }}}
	if err := startServer(p, ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start the control plane: %w", err), p.Stop())
	}
	return p, nil
}

// User returns a config, and the path of a kubeconfig, for a user who has no rights but those that RBAC gives.
func (p *Plane) User(name string, groups ...string) (*rest.Config, string, error) {
	if p.real != nil {
		return p.realUser(name, groups)
	}
	return p.fakeUser(name, groups)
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
