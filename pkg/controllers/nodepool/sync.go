package nodepool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// sync gathers what is known of a pool, decides, writes, and reports in the pool's status.
func (r *reconciler) sync(ctx context.Context, poolName string) error {
	pool, fault, err := r.readPool(ctx, poolName)
	if pool == nil || pool.DeletionTimestamp != nil {
		r.idle.forget(poolName)
		r.wrongMarks.forget(poolName)
	}
	if pool == nil {
		return err // A NodePool with no pool is not ours to touch.
	}
	if pool.DeletionTimestamp != nil {
		return r.finalize(ctx, pool)
	}

	outcome, err := r.render(ctx, pool, fault)
	if blocked, isBlocked := errors.AsType[*decision.Blocked](err); isBlocked {
		outcome.Blocked = blocked
	} else if err != nil {
		return err
	}
	if err := r.anchor(ctx, pool, outcome.Stored); err != nil {
		return err
	}

	if outcome.Blocked == nil {
		outcome.Starved = r.isStarved(outcome)
	}
	outcome.Now = time.Now()
	if after := outcome.RecheckAfter(); after > 0 {
		r.queue.AddAfter(poolName, after)
	}
	status := outcome.Status()
	if err := r.writeStatus(ctx, pool, status); err != nil {
		return err
	}
	if outcome.Blocked != nil && outcome.Blocked.Retry {
		return outcome.Blocked
	}
	return r.tokens.prune(ctx, pool, status.ConfigHash, karpenter.MachineOf(outcome.Stored))
}

// render brings the NodePool in line with the pool, or leaves it as it is and says why.
// fault is set for a pool that did not decode whole.
func (r *reconciler) render(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, fault *decision.Blocked) (decision.Outcome, error) {
	outcome := decision.Outcome{Pool: pool}
	live, err := r.readNodePool(ctx, pool.Name)
	if err != nil {
		return outcome, err
	}
	if live != nil && metav1.IsControlledBy(live, pool) {
		outcome.Stored = live
	}
	snapshot, err := r.snapshot(ctx, pool, live)
	if err != nil {
		return outcome, err
	}
	if fault != nil {
		outcome.Decision = decision.Hold(snapshot, fault)
		return outcome, nil
	}

	if outcome.Decision, err = decision.Decide(snapshot); err != nil || outcome.Blocked != nil {
		return outcome, err
	}
	if after := r.wrongMarks.note(pool.Name, outcome.HasWrongMarks); after > 0 {
		r.queue.AddAfter(pool.Name, after)
	}

	if err := r.prepare(ctx, &outcome); err != nil {
		return outcome, err
	}
	applied, err := r.apply(ctx, snapshot, outcome.Decision)
	if err == nil {
		outcome.Stored = applied
	}
	return outcome, err
}

// prepare writes what must be there before the NodePool: the pool's finalizer and record, its token and its class.
func (r *reconciler) prepare(ctx context.Context, outcome *decision.Outcome) error {
	if outcome.Adopts {
		if err := r.confirmAlive(ctx, outcome.Pool); err != nil {
			return err
		}
	}
	if err := r.mark(ctx, outcome.Pool, outcome.Record); err != nil {
		return err
	}
	if outcome.Resolved {
		err := r.tokens.publish(ctx, outcome.Pool, outcome.Machine)
		_, isBlocked := errors.AsType[*decision.Blocked](err)
		if isBlocked && outcome.Decider == decision.ClassDecides {
			outcome.Fault = err // No node of this pool reads the token, so the pool goes on without it.
		} else if err != nil {
			return err
		}
	}
	if outcome.Class == nil {
		return nil
	}
	return r.classes.write(ctx, outcome.Class)
}

// confirmAlive asks the server for a pool that is about to adopt a NodePool. That NodePool may have
// no owner because this very pool has just been deleted, and has released it.
func (r *reconciler) confirmAlive(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool) error {
	fresh, err := r.client.Get(ctx, pool.Name, metav1.GetOptions{})
	if err == nil && (fresh.UID != pool.UID || fresh.DeletionTimestamp != nil) {
		return errors.New("the pool was deleted before it could adopt its NodePool")
	}
	return err
}

// mark gives the pool its finalizer and its record.
func (r *reconciler) mark(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, record decision.Record) error {
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if slices.Contains(pool.Finalizers, karpenterv1beta1.Finalizer) && pool.Annotations[decision.AnnotationRecord] == string(text) {
		return nil
	}
	// The UID keeps the apply from making a deleted pool again.
	marked := karpenterac.OpenshiftNodePool(pool.Name).WithUID(pool.UID).
		WithFinalizers(karpenterv1beta1.Finalizer).
		WithAnnotations(map[string]string{decision.AnnotationRecord: string(text)})
	written, err := r.client.Apply(ctx, marked, applyOptions())
	if err != nil {
		return fmt.Errorf("add the finalizer and the record: %w", err)
	}
	return controller.AwaitWrite(ctx, r.pools, written)
}

// apply writes the NodePool, unless it is as decided already.
func (r *reconciler) apply(ctx context.Context, snapshot decision.Snapshot, decided decision.Decision) (*karpv1.NodePool, error) {
	live := snapshot.NodePool
	applied, err := karpenter.Apply(ctx, r.karpenter.NodePools(), decided.NodePool, live, name)
	if apierrors.IsConflict(err) && live == nil {
		return nil, errors.Join(r.blockedByUnseenNodePool(ctx, snapshot), err)
	}
	if err != nil {
		return nil, asRefusal(err)
	}
	if live != nil && applied != live && applied.Hash() != live.Hash() {
		klog.FromContext(ctx).Info("The NodePool has a new template", "why", decided.Why)
	}
	return applied, controller.AwaitWrite(ctx, r.nodePools, applied)
}

// blockedByUnseenNodePool is for a cache that is behind. If it has missed a stranger's NodePool, the pool says so at once.
func (r *reconciler) blockedByUnseenNodePool(ctx context.Context, snapshot decision.Snapshot) (err error) {
	if snapshot.NodePool, err = r.karpenter.NodePools().Get(ctx, snapshot.Pool.Name, metav1.GetOptions{}); err != nil {
		return err
	}
	decided, err := decision.Decide(snapshot)
	if decided.Blocked != nil {
		return decided.Blocked
	}
	return err
}

// asRefusal puts the server's answer into the status, unless the next try will get past it.
func asRefusal(err error) error {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsTooManyRequests(err) {
		return err
	}
	return &decision.Blocked{Reason: karpenterv1beta1.ReasonNodePoolRefused, Cause: err, Retry: true}
}

func applyOptions() metav1.ApplyOptions { return metav1.ApplyOptions{FieldManager: name, Force: true} }
