package controlplane

import (
	"context"
	"net/url"
	"path/filepath"

	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/internal/server/loopback"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func (p *Plane) startFake(ctx context.Context) error {
	cluster, err := fakecluster.New(fakecluster.Options{GarbageCollection: true, NoRequestLog: true})
	if err != nil {
		return err
	}
	p.fake = cluster
	p.stops = append(p.stops, func() error { cluster.Close(); return nil })
	if err := removeOurCRDs(ctx, cluster.Config()); err != nil {
		return err
	}
	p.Kubeconfig = filepath.Join(p.dir, "kubeconfig")
	serving := make(chan error, 2)
	p.Go(func(ctx context.Context) error {
		err := loopback.Serve(ctx, cluster.Config().Transport, p.Kubeconfig, func(string) { serving <- nil })
		serving <- err
		return err
	})
	if err := <-serving; err != nil {
		return err
	}
	p.Config, _, err = p.User("admin", user.SystemPrivilegedGroup)
	return err
}

// removeOurCRDs makes the fake cluster start as a real one does.
func removeOurCRDs(ctx context.Context, config *rest.Config) error {
	client := apiextensionsclient.NewForConfigOrDie(config).CustomResourceDefinitions()
	watcher, err := client.Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	if err := client.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
		return err
	}
	for left := len(allcrds.All()); left > 0 && ctx.Err() == nil; {
		if event := <-watcher.ResultChan(); event.Type == watch.Deleted {
			left--
		}
	}
	return ctx.Err()
}

func (p *Plane) fakeUser(name string, groups []string) (*rest.Config, string, error) {
	file, err := clientcmd.LoadFromFile(p.Kubeconfig)
	if err != nil {
		return nil, "", err
	}
	for _, info := range file.AuthInfos {
		info.Impersonate, info.ImpersonateGroups = name, groups
	}
	// A client in this process needs no socket, and TLS would be a sixth of what a test costs.
	config := p.fake.ConfigFor(name, groups...)
	config.Host = file.Clusters[file.Contexts[file.CurrentContext].Cluster].Server
	// A service account's name has colons, which would split the path in $KUBECONFIG.
	path := filepath.Join(p.dir, url.QueryEscape(name)+".kubeconfig")
	return config, path, clientcmd.WriteToFile(*file, path)
}
