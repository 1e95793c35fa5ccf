package fulfilment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
)

// everyRecord is the key in the front queue that stands for the hubs' records. No order has that name.
const everyRecord = ""

// recordFinalizer keeps a hub's record for as long as an order needs it to delete its instance.
const recordFinalizer = group + "/orders"

// refreshHubs keeps one running hub for each record. One whose label is not "true" gets no new orders, but is still
// asked for the instances of earlier ones. A Secret that has lost the label stays a hub only for the orders that it has.
func (r *reconciler) refreshHubs() {
	records := map[string]*corev1.Secret{}
	inUse := r.informer.GetIndexer().ListIndexFuncValues(byHub)
	for _, cached := range r.secrets.GetStore().List() {
		if secret := cached.(*corev1.Secret); metav1.HasLabel(secret.ObjectMeta, labelHub) || slices.Contains(inUse, secret.Name) {
			records[secret.Name] = secret
		}
	}
	for hubName, h := range r.hubs {
		if record := records[hubName]; record != nil && sameConnection(record, h.record) {
			h.record = record
			continue
		}
		h.stop()
		delete(r.hubs, hubName)
	}
	for hubName, record := range records {
		if r.hubs[hubName] == nil {
			r.hubs[hubName] = r.startHub(record)
			r.wake(byHub, hubName)
		}
	}
}

// tendRecords gives the finalizer to each record that an order is placed on, and takes it from every other.
// A record gets it just before a placement too, so it keeps it while an order waits for one.
func (r *reconciler) tendRecords(ctx context.Context) (err error) {
	inUse := r.informer.GetIndexer().ListIndexFuncValues(byHub)
	for _, cached := range r.secrets.GetStore().List() {
		secret := cached.(*corev1.Secret)
		mayGetOne := slices.Contains(inUse, "") && slices.Contains(secret.Finalizers, recordFinalizer) && secret.DeletionTimestamp == nil
		err = errors.Join(err, r.holdRecord(ctx, secret, mayGetOne || slices.Contains(inUse, secret.Name)))
	}
	return err
}

func (r *reconciler) holdRecord(ctx context.Context, record *corev1.Secret, isNeeded bool) error {
	makePatch := controller.WithoutFinalizer
	if isNeeded {
		makePatch = controller.WithFinalizer
	}
	// The server lets nobody add a finalizer to an object that is being deleted.
	if isNeeded == slices.Contains(record.Finalizers, recordFinalizer) || (isNeeded && record.DeletionTimestamp != nil) {
		return nil
	}
	patch, err := makePatch(record, recordFinalizer)
	if err != nil {
		return err
	}
	written, err := r.Kube.CoreV1().Secrets(r.Namespace).Patch(ctx, record.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: name})
	if err != nil {
		return fmt.Errorf("patch the finalizers of the record of hub %q: %w", record.Name, err)
	}
	if !isNeeded {
		return nil
	}
	return controller.AwaitWrite(ctx, r.secrets, written)
}
