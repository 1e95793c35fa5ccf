package strictfake

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	karpenterclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/karpenter/v1beta1"
	machineconfigurationclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/machineconfiguration/v1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
)

// watchUntilDone stops a watch when its context ends. The generated fakes drop the context, so each
// kind's client is wrapped below. A watch that a test's own reactor returned is left to that test.
func watchUntilDone(ctx context.Context, options metav1.ListOptions, start func(context.Context, metav1.ListOptions) (watch.Interface, error)) (watch.Interface, error) {
	watcher, err := start(ctx, options)
	if served, ours := watcher.(*watch.StreamWatcher); ours {
		context.AfterFunc(ctx, served.Stop)
	}
	return watcher, err
}

type karpenterV1beta1 struct {
	karpenterclient.KarpenterV1beta1Interface
}

func (g karpenterV1beta1) OpenshiftNodePools() karpenterclient.OpenshiftNodePoolInterface {
	return clientOfOpenshiftNodePools{g.KarpenterV1beta1Interface.OpenshiftNodePools()}
}

type clientOfOpenshiftNodePools struct {
	karpenterclient.OpenshiftNodePoolInterface
}

func (c clientOfOpenshiftNodePools) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return watchUntilDone(ctx, options, c.OpenshiftNodePoolInterface.Watch)
}

type machineconfigurationV1 struct {
	machineconfigurationclient.MachineconfigurationV1Interface
}

func (g machineconfigurationV1) OSImageStreams() machineconfigurationclient.OSImageStreamInterface {
	return clientOfOSImageStreams{g.MachineconfigurationV1Interface.OSImageStreams()}
}

type clientOfOSImageStreams struct {
	machineconfigurationclient.OSImageStreamInterface
}

func (c clientOfOSImageStreams) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return watchUntilDone(ctx, options, c.OSImageStreamInterface.Watch)
}

type osacV1alpha1 struct {
	osacclient.OsacV1alpha1Interface
}

func (g osacV1alpha1) BareMetalInstances(namespace string) osacclient.BareMetalInstanceInterface {
	return clientOfBareMetalInstances{g.OsacV1alpha1Interface.BareMetalInstances(namespace)}
}

type clientOfBareMetalInstances struct {
	osacclient.BareMetalInstanceInterface
}

func (c clientOfBareMetalInstances) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return watchUntilDone(ctx, options, c.BareMetalInstanceInterface.Watch)
}
