package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"

	"github.com/ironpool-dev/ironpool/internal/sdk/await"
)

// election is the contest for one Lease.
type election struct {
	lease   metav1.ObjectMeta
	renewal *leaderelection.HealthzAdaptor
	refusal *atomic.Pointer[error]
	// sawLease is called whenever the server shows the Lease, or says that there is none.
	sawLease func()
}

func newElection(namespace, name string, sawLease func()) election {
	return election{
		lease:    metav1.ObjectMeta{Namespace: namespace, Name: name},
		renewal:  leaderelection.NewLeaderHealthzAdaptor(20 * time.Second),
		sawLease: sawLease,
		refusal:  &atomic.Pointer[error]{},
	}
}

// check fails for a leader that does not renew, and for a process that may never lead.
func (e election) check() error {
	if refusal := e.refusal.Load(); refusal != nil {
		return fmt.Errorf("apply this version's deploy.yaml: %w", *refusal)
	}
	return e.renewal.Check(&http.Request{})
}

// watchedLock tells the election whether the server shows its Lease.
type watchedLock struct {
	resourcelock.Interface
	election election
}

func (l watchedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if apierrors.IsForbidden(err) {
		l.election.refusal.Store(&err)
	} else {
		l.election.refusal.Store(nil)
	}
	if err == nil || apierrors.IsNotFound(err) {
		l.election.sawLease()
	}
	return record, raw, err
}

// lead runs the controller while this process holds the Lease. The Lease is released only after
// the controller has stopped, so two never work at once. If it is lost, it stands for election again.
func (e election) lead(ctx context.Context, env Env, run RunFunc) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	lock := resourcelock.LeaseLock{
		LeaseMeta:  e.lease,
		Client:     env.Kube.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}
	var ended error
	err = await.Until(ctx, func(ctx context.Context) (bool, error) {
		err := e.term(ctx, watchedLock{new(lock), e}, func(ctx context.Context) error { return run(ctx, env) })
		if await.Transient(err) {
			klog.FromContext(ctx).Error(err, "Cannot start; trying again")
			return false, err
		}
		ended = err
		return err != nil || ctx.Err() != nil, nil //nolint:nilerr // The error ends the wait, and is returned below.
	})
	return errors.Join(err, ended)
}

func (e election) term(ctx context.Context, lock resourcelock.Interface, run func(context.Context) error) error {
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		// No ReleaseOnCancel: it tries to release a lost Lease first and tells the leader afterwards, when the Lease has run out.
		Lock: lock, Name: e.lease.Name,
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { elected <- leading },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	e.renewal.SetLeaderElection(elector)
	// An elector that has stopped remembers itself as the leader, and would fail the probe for ever.
	defer e.renewal.SetLeaderElection(nil)
	holding, resign := context.WithCancel(context.WithoutCancel(ctx))
	resigned := make(chan struct{})
	go func() { defer close(resigned); elector.Run(holding) }()
	defer func() {
		resign()
		if <-resigned; !elector.IsLeader() {
			return
		}
		if err := release(context.WithoutCancel(ctx), lock); err != nil {
			klog.FromContext(ctx).Error(err, "Cannot release the Lease, so the next leader waits for it to run out")
		}
	}()

	select {
	case <-ctx.Done():
		return nil
	case leading := <-elected:
		working, stop := context.WithCancel(ctx)
		defer stop()
		defer context.AfterFunc(leading, stop)()
		if err := run(working); working.Err() == nil || !errors.Is(err, working.Err()) {
			return err
		}
		return nil
	}
}

func release(ctx context.Context, lock resourcelock.Interface) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	record, _, err := lock.Get(ctx)
	if err != nil || record.HolderIdentity != lock.Identity() {
		return err
	}
	record.HolderIdentity, record.LeaseDurationSeconds = "", 1
	return lock.Update(ctx, *record)
}
