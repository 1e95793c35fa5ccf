package fulfilment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/ironpool-dev/ironpool"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/kinds"
)

const (
	// labelHub marks a Secret, with the keys kubeconfig and namespace, as a hub that takes orders.
	labelHub = group + "/hub"
	// annotationDecommissioned, set to "true" on a record, lets the hub's orders be deleted without their instances.
	annotationDecommissioned = group + "/decommissioned"
	// annotationConfirmed holds the identity of a cluster that a record is meant to lead to, though its orders were placed on another.
	annotationConfirmed = group + "/confirmed-cluster"

	hubWorkers = 4
)

func isHub(secret *corev1.Secret) bool { return secret.Labels[labelHub] == "true" }

func isDecommissioned(record *corev1.Secret) bool {
	return record.Annotations[annotationDecommissioned] == "true"
}

// sameConnection says whether a hub that was started from one record may go on under another.
func sameConnection(a, b *corev1.Secret) bool {
	return maps.EqualFunc(a.Data, b.Data, slices.Equal) &&
		a.Annotations[annotationConfirmed] == b.Annotations[annotationConfirmed] && isDecommissioned(a) == isDecommissioned(b)
}

// hub has its own clients, informer, queue and workers, so that a dead one holds up no other.
type hub struct {
	front *reconciler
	// record is touched only by the front queue's worker.
	record                     *corev1.Secret
	name, namespace, confirmed string
	// refused says why the record cannot be used. The fields below are then unset, but for stop.
	refused error

	client   osacclient.BareMetalInstanceInterface
	metadata metadata.ResourceInterface
	core     corev1client.CoreV1Interface
	// instances has only metadata, so that no instance can fail to decode and stop it.
	instances cache.SharedIndexInformer
	probe     *probe
	queue     controller.Queue[string]
	stop      func()
}

func newHub(ctx context.Context, front *reconciler, record *corev1.Secret) *hub {
	h := &hub{
		front:     front,
		record:    record,
		name:      record.Name,
		namespace: strings.TrimSpace(string(record.Data["namespace"])),
		confirmed: record.Annotations[annotationConfirmed],
		stop:      func() {},
	}
	if isDecommissioned(record) {
		return h
	}
	ctx = klog.NewContext(ctx, klog.FromContext(ctx).WithValues("hub", record.Name))
	if err := h.start(ctx); err != nil {
		h.refused = fmt.Errorf("hub %q is refused: %w", record.Name, err)
		klog.FromContext(ctx).Error(err, "Hub refused")
		front.Events.Event(
			controller.Reference(corev1.SchemeGroupVersion.WithKind("Secret"), record),
			corev1.EventTypeWarning,
			"HubRefused",
			h.refused.Error(),
		)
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
	cs, csErr := ironpool.NewForConfig(config)
	core, coreErr := corev1client.NewForConfig(config)
	metadataClient, metadataErr := metadata.NewForConfig(config)
	if cmp.Or(csErr, coreErr, metadataErr) != nil {
		return errors.New("no client can be made from its kubeconfig: check the server, certificates and key")
	}
	resource := kinds.Named(kinds.BareMetalInstance).Resource()
	h.client, h.core = cs.OsacV1alpha1().BareMetalInstances(h.namespace), core
	h.metadata = metadataClient.Resource(resource).Namespace(h.namespace)
	h.instances = metadatainformer.NewFilteredMetadataInformer(metadataClient, resource, h.namespace, 0, cache.Indexers{}, nil).Informer()
	orderID := func(instance *metav1.PartialObjectMetadata) string { return instance.Labels[osacv1alpha1.LabelOrderID] }
	digest := func(instance *metav1.PartialObjectMetadata) string { return instance.Annotations[annotationOrder] }
	if err := errors.Join(
		h.instances.AddIndexers(cache.Indexers{byID: controller.Index(orderID), byDigest: controller.Index(digest)}),
		controller.OnObject(h.instances, func(instance *metav1.PartialObjectMetadata) {
			h.front.wake(byID, orderID(instance))
		}),
	); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	var working sync.WaitGroup
	h.queue, h.probe = controller.NewQueue[string](ctx), newProbe()
	h.front.Metrics.ReportDepth(ctx, "hub/"+h.name, h.queue)
	// The informer only reads, and can take a while to leave a backoff, so stop does not wait for it.
	h.stop = func() { cancel(); working.Wait() }
	go h.instances.RunWithContext(ctx)
	working.Go(func() { h.watchOver(ctx) })
	working.Go(func() { h.queue.Work(ctx, hubWorkers, h.sync) })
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
