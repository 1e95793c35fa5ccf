package simulate

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
)

// hubManager is the field manager of OSAC's operator, which is the name of its program: it names none in its requests.
const hubManager = "manager"

// worker makes the operator's passes over one instance.
type worker struct {
	*Hub
	client dynamic.ResourceInterface
	// stored is the instance as it was last read, and decoded is the same as the operator knows it.
	stored  *unstructured.Unstructured
	decoded instance
	// changed tells that the instance must be read again.
	changed chan struct{}
}

var errGone = errors.New("the instance is gone")

// run returns when ctx ends or the instance is gone. Its error is one that no later pass would get past.
func (w *worker) run(ctx context.Context) error {
	isStale := true
	for ctx.Err() == nil {
		isBusy, err := w.step(ctx, isStale)
		if errors.Is(err, errGone) {
			return nil
		}
		if w.isFatal(err) {
			return err
		}
		if err != nil {
			isStale = true
			sleep(ctx, w.options.Step)
			continue
		}
		isStale = w.awaitChange(ctx, isBusy)
	}
	return nil
}

// awaitChange says whether the instance has changed. While the operator is busy with it, it waits only for a step.
func (w *worker) awaitChange(ctx context.Context, isBusy bool) bool {
	var again <-chan time.Time
	if isBusy {
		again = time.After(w.options.Step)
	}
	select {
	case <-again:
		return false
	case <-w.changed:
	case <-ctx.Done():
	}
	return true
}

var errNoSelector = errors.New("which has no spec.selector")

func (w *worker) isFatal(err error) bool {
	// With several attachments the real operator's own update is refused too, and it tries again for ever.
	return errors.Is(err, errNoSelector) || (apierrors.IsInvalid(err) && len(w.decoded.Spec.NetworkAttachments) <= 1)
}

// step makes one pass. It reads at its start, and writes whole objects at its end, as the operator does.
func (w *worker) step(ctx context.Context, isStale bool) (isBusy bool, err error) {
	w.busy <- struct{}{}
	defer func() { <-w.busy }()
	if isStale || w.options.Workers > 0 {
		if err := w.read(ctx); err != nil {
			return false, err
		}
	}
	w.meet(w.decoded)
	before := w.machine(w.decoded.UID)
	p := pass{options: w.options, instance: w.decoded.clone(), host: before}
	w.turn <- struct{}{}
	p.run()
	<-w.turn
	if p.host == before && reflect.DeepEqual(p.instance, w.decoded) {
		// The options' functions may change their minds, and no watch tells of that.
		return p.Status.Phase != "Ready" || w.options.PowerWorks != nil, nil
	}
	sleep(ctx, w.options.Step)

	// Whoever sees the write, and then asks for the machine, must find it changed.
	w.setMachine(w.decoded.UID, p.host)
	if err := w.write(ctx, p.instance); err != nil {
		w.setMachine(w.decoded.UID, before.afterLostWrite(p.host, w.options.Revision))
		return false, err
	}
	return true, nil
}

func (w *worker) read(ctx context.Context) error {
	stored, err := w.client.Get(ctx, w.stored.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) || (err == nil && stored.GetUID() != w.stored.GetUID()) {
		return errGone
	}
	if err != nil {
		return err
	}
	if _, selects, _ := unstructured.NestedFieldNoCopy(stored.Object, "spec", "selector"); !selects && w.options.Revision == WithSelectors {
		return fmt.Errorf("a hub of this revision refuses BareMetalInstance %q, %w", stored.GetName(), errNoSelector)
	}
	return w.remember(stored)
}

func (w *worker) remember(stored *unstructured.Unstructured) error {
	w.stored, w.decoded = stored, instance{}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &w.decoded)
}

// write stores what a pass has changed, which is either the status or the rest.
func (w *worker) write(ctx context.Context, after instance) (err error) {
	before, options := w.decoded, metav1.UpdateOptions{}
	var next *unstructured.Unstructured
	switch {
	case !reflect.DeepEqual(before.Status, after.Status):
		next = w.stored.DeepCopy()
		if next.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&after.Status); err != nil {
			return err
		}
		next, err = w.client.UpdateStatus(ctx, next, options)
	case !reflect.DeepEqual(before.Spec, after.Spec) || !slices.Equal(before.Finalizers, after.Finalizers):
		next, err = w.client.Update(ctx, w.asTheOperatorSendsIt(after), options)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return w.remember(next)
}

// asTheOperatorSendsIt returns the stored instance with a pass's changes, and with the marks of the operator's Go type.
func (w *worker) asTheOperatorSendsIt(after instance) *unstructured.Unstructured {
	sent := w.stored.DeepCopy()
	sent.SetFinalizers(after.Finalizers)
	spec := sent.Object["spec"].(map[string]any)
	for field, value := range map[string]string{
		"externalHostID": after.Spec.ExternalHostID, "externalHostName": after.Spec.ExternalHostName, "hostClass": after.Spec.HostClass,
	} {
		if value != "" {
			spec[field] = value
		}
	}
	if w.options.Revision != WithoutRestarts {
		spec["restartTrigger"] = after.Spec.RestartTrigger // It sends a 0 too, and so comes to own the field.
	}
	for i, attachment := range after.Spec.NetworkAttachments {
		if !attachment.Primary {
			delete(spec["networkAttachments"].([]any)[i].(map[string]any), "primary")
		}
	}
	return sent
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
