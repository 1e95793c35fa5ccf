package controller

import (
	"context"
	"errors"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

type election struct {
	lease  string
	health *leaderelection.HealthzAdaptor
}

func newElection(lease string) election {
	return election{lease, leaderelection.NewLeaderHealthzAdaptor(20 * time.Second)}
}

// lead runs the controller while this process holds the Lease. The Lease is released only after
// the controller has stopped, so two never work at once. If it is lost, it stands for election again.
func (e election) lead(ctx context.Context, env Env, run RunFunc) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	lock := resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Name: e.lease, Namespace: env.Namespace},
		Client:     env.Kube.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}
	for ctx.Err() == nil {
		if err := e.term(ctx, new(lock), func(ctx context.Context) error { return run(ctx, env) }); err != nil {
			return err
		}
	}
	return nil
}

func (e election) term(ctx context.Context, lock resourcelock.Interface, run func(context.Context) error) error {
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, Name: e.lease, ReleaseOnCancel: true,
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { elected <- leading },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	e.health.SetLeaderElection(elector)
	holding, release := context.WithCancel(context.WithoutCancel(ctx))
	released := make(chan struct{})
	go func() { defer close(released); elector.Run(holding) }()
	defer func() { release(); <-released }()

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
