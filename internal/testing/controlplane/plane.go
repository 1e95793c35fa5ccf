// Package controlplane runs a real kube-apiserver and etcd on loopback, for tests and demos.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/ironpool-dev/ironpool/internal/await"
)

// Plane is a running control plane with no CRDs.
type Plane struct {
	// Config is an administrator's, with no rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file for the same user.
	Kubeconfig string

	dir    string
	server envtest.ControlPlane
	stops  []func() error
	users  sync.Mutex // envtest's certificate authority counts serial numbers
}

// Start starts a control plane. The caller must Stop it.
func Start(ctx context.Context) (_ *Plane, err error) {
	etcd, etcdErr := program("etcd")
	apiServer, apiServerErr := program("kube-apiserver")
	if err := errors.Join(etcdErr, apiServerErr); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "ironpool-plane-")
	if err != nil {
		return nil, err
	}
	p := &Plane{dir: dir, stops: []func() error{func() error { return os.RemoveAll(dir) }}}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("start the control plane: %w%s", err, p.logTail("server")), p.Stop())
		}
	}()
	log, err := p.logFile("server")
	if err != nil {
		return nil, err
	}
	p.server = envtest.ControlPlane{
		Etcd: &envtest.Etcd{Path: etcd, DataDir: filepath.Join(dir, "etcd"), Err: log, StartTimeout: time.Minute},
		// With a folder of our own the certificates outlast a restart.
		APIServer: &envtest.APIServer{Path: apiServer, CertDir: dir, Err: log, StartTimeout: 2 * time.Minute, StopTimeout: time.Minute},
	}
	p.server.APIServer.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("shutdown-send-retry-after", "true").                               // do not wait for open watches
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement") // as on OpenShift
	if err := p.server.Start(); err != nil {
		return nil, err
	}
	p.stops = append(p.stops, p.server.Stop)
	if p.Config, p.Kubeconfig, err = p.User("admin", "system:masters"); err != nil {
		return nil, err
	}
	return p, p.waitReady(ctx)
}

// User returns a config, and the path of a kubeconfig, for a user who has no rights but those that RBAC gives.
func (p *Plane) User(name string, groups ...string) (*rest.Config, string, error) {
	p.users.Lock()
	defer p.users.Unlock()
	user, err := p.server.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1})
	if err != nil {
		return nil, "", fmt.Errorf("add user %q: %w", name, err)
	}
	kubeconfig, err := user.KubeConfig()
	if err != nil {
		return nil, "", err
	}
	file, err := os.CreateTemp(p.dir, "*.kubeconfig")
	if err != nil {
		return nil, "", err
	}
	_, err = file.Write(kubeconfig)
	return user.Config(), file.Name(), errors.Join(err, file.Close())
}

// StopAPIServer stops the API server alone. Its data stays.
func (p *Plane) StopAPIServer() error { return p.server.APIServer.Stop() }

// StartAPIServer starts a stopped API server again, at the same address.
func (p *Plane) StartAPIServer(ctx context.Context) error {
	if err := p.server.APIServer.Start(); err != nil {
		return fmt.Errorf("restart the API server: %w%s", err, p.logTail("server"))
	}
	return p.waitReady(ctx)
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

func (p *Plane) waitReady(ctx context.Context) error {
	client, err := kubernetes.NewForConfig(p.Config)
	if err != nil {
		return err
	}
	for _, path := range []string{"/readyz", "/api/v1/namespaces/default"} {
		for {
			err := client.RESTClient().Get().AbsPath(path).Do(ctx).Error()
			if err == nil {
				break
			}
			if err := await.Pause(ctx, err); err != nil {
				return fmt.Errorf("wait for %s: %w", path, err)
			}
		}
	}
	return nil
}
