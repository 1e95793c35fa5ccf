package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/testing/programs"
)

type realServer struct {
	envtest.ControlPlane
	users sync.Mutex // envtest's certificate authority counts serial numbers
}

var announce sync.Once

func (p *Plane) startReal(ctx context.Context) error {
	etcd, etcdErr := program("etcd")
	apiServer, apiServerErr := program("kube-apiserver")
	log, logErr := p.logFile("server")
	if err := errors.Join(etcdErr, apiServerErr, logErr); err != nil {
		return err
	}
	p.real = &realServer{}
	p.real.ControlPlane = envtest.ControlPlane{
		Etcd: &envtest.Etcd{Path: etcd, DataDir: filepath.Join(p.dir, "etcd"), Err: log, StartTimeout: time.Minute},
		// With a folder of our own the certificates outlast a restart.
		APIServer: &envtest.APIServer{Path: apiServer, CertDir: p.dir, Err: log, StartTimeout: 2 * time.Minute, StopTimeout: time.Minute},
	}
	p.real.APIServer.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("shutdown-send-retry-after", "true").                               // do not wait for open watches
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement") // as on OpenShift
	err := p.real.Start()
	if err != nil {
		return fmt.Errorf("%w%s", err, p.logTail("server"))
	}
	p.stops = append(p.stops, p.real.Stop)
	if p.Config, p.Kubeconfig, err = p.User("admin", "system:masters"); err != nil {
		return err
	}
	if err := p.waitReady(ctx); err != nil {
		return err
	}
	version, err := discovery.NewDiscoveryClientForConfigOrDie(p.Config).ServerVersion()
	if err == nil {
		announce.Do(func() { fmt.Fprintln(os.Stderr, "using kube-apiserver", version) })
	}
	return err
}

func (p *Plane) startGarbageCollector() error {
	if p.real == nil {
		return nil // The fake cluster's runs from the start.
	}
	// It has the identity that it has on a cluster, since the admission policy tells it apart.
	_, collector, err := p.User("system:serviceaccount:kube-system:generic-garbage-collector", "system:masters")
	if err != nil {
		return err
	}
	path, err := program("kube-controller-manager")
	if err != nil {
		return err
	}
	return p.Run(path, "--kubeconfig="+collector, "--controllers=garbagecollector",
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=400")
}

func (p *Plane) realUser(name string, groups []string) (*rest.Config, string, error) {
	p.real.users.Lock()
	defer p.real.users.Unlock()
	user, err := p.real.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1})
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

// StopAPIServer stops a real plane's API server alone. Its data stays.
func (p *Plane) StopAPIServer() error { return p.real.APIServer.Stop() }

// StartAPIServer starts a stopped API server again, at the same address.
func (p *Plane) StartAPIServer(ctx context.Context) error {
	if err := p.real.APIServer.Start(); err != nil {
		return fmt.Errorf("restart the API server: %w%s", err, p.logTail("server"))
	}
	return p.waitReady(ctx)
}

func (p *Plane) waitReady(ctx context.Context) error {
	client, err := kubernetes.NewForConfig(p.Config)
	if err != nil {
		return err
	}
	for _, path := range []string{"/readyz", "/api/v1/namespaces/default"} {
		err := await.Until(ctx, func(ctx context.Context) (bool, error) {
			return true, await.Again(client.RESTClient().Get().AbsPath(path).Do(ctx).Error())
		})
		if err != nil {
			return fmt.Errorf("wait for %s: %w", path, err)
		}
	}
	return nil
}

// program finds a binary in KUBEBUILDER_ASSETS, or else where make puts it.
func program(name string) (string, error) {
	var dirs []string
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		dirs = append(dirs, assets)
	}
	root, rootErr := programs.Checkout()
	if rootErr == nil {
		dirs = append(dirs, filepath.Join(root, ".bin"))
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", errors.Join(fmt.Errorf("%s is not in %v: run `make assets` in the checkout, or set KUBEBUILDER_ASSETS", name, dirs), rootErr)
}

// StartControllers runs more of kube-controller-manager's controllers on a real server.
func (p *Plane) StartControllers(names ...string) error {
	path, err := program("kube-controller-manager")
	if err != nil {
		return err
	}
	return p.Run(path, "--kubeconfig="+p.Kubeconfig, "--controllers="+strings.Join(names, ","),
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=400")
}
