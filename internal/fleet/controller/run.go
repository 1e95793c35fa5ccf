// Package controller is what the controllers in pkg/controllers share: health, leader election,
// Events, a work queue and a graceful stop.
//
// It is built on client-go, and has no controller-runtime manager. A manager that loses its Lease returns at once and expects the
// process to exit, while its reconcilers still run. Run is a library call that must stop all work before the Lease runs out,
// and the node pool controller holds two Leases.
package controller

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
)

// Settings say how a controller is run.
type Settings struct {
	// Name is the name of its Lease, and the source of its Events.
	Name string
	// Namespace holds its Lease and inputs. Empty means default.
	Namespace string
	// HealthAddress is where /healthz, /readyz and /metrics are served. Empty means nowhere.
	HealthAddress string
	// OnePerCluster keeps it from working beside one in another namespace.
	OnePerCluster bool
}

// Env is what a controller gets to run with.
type Env struct {
	Config    *rest.Config
	Kube      kubernetes.Interface
	Namespace string
	Events    record.EventRecorder
	Health    *Health
	Metrics   *Metrics
}

// RunFunc runs a controller until ctx ends, and returns when all its work has stopped.
type RunFunc func(ctx context.Context, env Env) error

// Run runs a controller whenever this process leads, until ctx ends.
func Run(ctx context.Context, config *rest.Config, settings Settings, run RunFunc) (err error) {
	config = rest.CopyConfig(config)
	config.QPS = cmp.Or(config.QPS, -1) // the workers bound the load, and the server has its own fairness
	kube, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	health, metrics := &Health{}, newMetrics()
	// A standby is ready once it has seen who leads. If it had to lead first, a rolling update could never end.
	sawLease := health.Starting(ctx, "the server to show the Lease")
	if settings.HealthAddress != "" {
		stopHealth, err := serveHealth(ctx, settings.HealthAddress, health, metrics)
		if err != nil {
			return err
		}
		defer stopHealth()
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	defer broadcaster.Shutdown()
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: kube.CoreV1().Events("")})
	env := Env{
		Config:    config,
		Kube:      kube,
		Health:    health,
		Metrics:   metrics,
		Namespace: cmp.Or(settings.Namespace, metav1.NamespaceDefault),
		// Events are given references, so the recorder needs to know no type.
		Events: broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: settings.Name}),
	}
	// Released controllers know only the Lease in their own namespace, so that one is always taken too.
	run = whileLeading(ctx, newElection(env.Namespace, settings.Name, sawLease), health, run)
	if settings.OnePerCluster && env.Namespace != metav1.NamespaceSystem {
		run = whileLeading(ctx, newElection(metav1.NamespaceSystem, settings.Name, sawLease), health, run)
	}
	err = run(ctx, env)
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil // asked to stop while starting
	}
	return err
}

func whileLeading(ctx context.Context, e election, health *Health, run RunFunc) RunFunc {
	health.liveness.add(ctx, e.check)
	return func(ctx context.Context, env Env) error { return e.lead(ctx, env, run) }
}
