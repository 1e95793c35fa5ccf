package fulfilment

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/informers/externalversions"
	"github.com/ironpool-dev/ironpool/internal/controller"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/fastclient"
)

const (
	// labelHub marks a Secret, with the keys kubeconfig and namespace, as a hub that takes orders.
	labelHub   = group + "/hub"
	hubWorkers = 4
)

func isHub(secret *corev1.Secret) bool { return secret.Labels[labelHub] == "true" }

// hub has its own clients, informer, queue and workers, so that a dead one holds up no other.
type hub struct {
	front     *reconciler
	record    *corev1.Secret
	namespace string
	// refused says why the record cannot be used. The fields below are then unset, but for stop.
	refused error

	cs        versioned.Interface
	core      corev1client.CoreV1Interface
	instances cache.TypedSharedIndexInformer[*osacv1alpha1.BareMetalInstance]
	queue     controller.Queue[string]
	stop      func()
}

func newHub(ctx context.Context, front *reconciler, record *corev1.Secret) *hub {
	h := &hub{front: front, record: record, namespace: strings.TrimSpace(string(record.Data["namespace"])), stop: func() {}}
	ctx = klog.NewContext(ctx, klog.FromContext(ctx).WithValues("hub", record.Name))
	if err := h.start(ctx); err != nil {
		h.refused = fmt.Errorf("hub %q is refused: %w", record.Name, err)
		klog.FromContext(ctx).Error(err, "Hub refused")
		front.Events.Event(controller.Reference(corev1.SchemeGroupVersion.WithKind("Secret"), record), corev1.EventTypeWarning, "HubRefused", h.refused.Error())
	}
	return h
}

func (h *hub) start(ctx context.Context) error {
	if len(validation.IsDNS1123Label(h.namespace)) > 0 {
		return errors.New(`its key "namespace" does not hold the name of a namespace`)
	}
	config, err := hubConfig(h.record.Data["kubeconfig"])
	if err != nil {
		return err
	}
	config.QPS = -1
	config.Wrap(h.front.options.WrapHubTransport)
	if h.cs, err = fastclient.NewForConfig(config, fastclient.Options{}); err == nil {
		h.core, err = corev1client.NewForConfig(config)
	}
	if err != nil {
		return errors.New("no client can be made from its kubeconfig: check the server, certificates and key")
	}
	factory := externalversions.NewSharedInformerFactoryWithOptions(h.cs, 0, externalversions.WithNamespace(h.namespace))
	h.instances = factory.Osac().V1alpha1().BareMetalInstances().TypedInformer()
	if err := errors.Join(
		h.instances.AddTypedIndexers(baremetal.Indexers()),
		controller.OnObject(h.instances, func(instance *osacv1alpha1.BareMetalInstance) {
			h.front.wake(byID, instance.Labels[osacv1alpha1.LabelOrderID])
		}),
	); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	var working sync.WaitGroup
	h.queue = controller.NewQueue[string](ctx)
	// The informer only reads, and can take a while to leave a backoff, so stop does not wait for it.
	h.stop = func() { cancel(); working.Wait() }
	factory.StartWithContext(ctx)
	hubName := h.record.Name
	working.Go(func() {
		h.queue.Work(ctx, hubWorkers, func(ctx context.Context, orderName string) error { return h.sync(ctx, hubName, orderName) })
	})
	return nil
}

// hubConfig refuses a kubeconfig that would run or read something on this host.
// The libraries' errors are left out, because they quote the credentials that they choke on.
func hubConfig(kubeconfig []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, errors.New("its kubeconfig does not parse")
	}
	for _, user := range file.AuthInfos {
		switch {
		case user.Exec != nil:
			return nil, errors.New("its kubeconfig has an exec plugin")
		case user.AuthProvider != nil:
			return nil, errors.New("its kubeconfig has an auth provider")
		case user.TokenFile != "" || user.ClientCertificate != "" || user.ClientKey != "":
			return nil, errors.New("its kubeconfig has a file path for a user: embed the data")
		}
	}
	for _, cluster := range file.Clusters {
		if cluster.CertificateAuthority != "" {
			return nil, errors.New("its kubeconfig has a file path for a cluster: embed the data")
		}
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, errors.New("its kubeconfig has no usable current context")
	}
	return config, nil
}
