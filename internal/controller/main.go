// Package controller is the scaffolding that the example controllers share: flags, logs, health,
// leader election, Events, a work queue and a graceful stop. Copy it along with an example.
package controller

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
)

// Env is what a controller gets to run with.
type Env struct {
	Config    *rest.Config
	Kube      kubernetes.Interface
	Namespace string
	Events    record.EventRecorder
}

// RunFunc runs a controller until ctx ends, and returns when all its work has stopped.
type RunFunc func(ctx context.Context, env Env) error

// Main is a controller's main function. addFlags adds its own flags.
func Main(name string, addFlags func(*flag.FlagSet), run RunFunc) {
	flags := flag.NewFlagSet(name, flag.ExitOnError)
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	flags.StringVar(&rules.ExplicitPath, "kubeconfig", "", "path of a kubeconfig; by default kubectl's rules apply")
	flags.StringVar(&overrides.Context.Namespace, "namespace", "", "namespace of the controller's Lease and inputs; by default that of the kubeconfig or pod")
	healthAddress := flags.String("health-address", "127.0.0.1:0", "where to serve /healthz; port 0 takes a free one")
	addFlags(flags)
	_ = flags.Parse(os.Args[1:]) // exits on error
	if flags.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "unexpected argument %q\n", flags.Arg(0))
		os.Exit(2)
	}

	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	klog.SetLoggerWithOptions(logger, klog.ContextualLogger(true))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := serve(ctx, name, clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides), *healthAddress, run)
	stop()
	if err != nil {
		logger.Error(err, "Stopped")
		os.Exit(1)
	}
	logger.Info("Stopped")
}

func serve(ctx context.Context, name string, loader clientcmd.ClientConfig, healthAddress string, run RunFunc) (err error) {
	config, err := loader.ClientConfig()
	if err != nil {
		return fmt.Errorf("load kubeconfig: %w", err)
	}
	config.QPS = -1 // the workers bound the load, and the server has its own fairness
	namespace, _, err := loader.Namespace()
	if err != nil {
		return fmt.Errorf("load kubeconfig: %w", err)
	}
	election := newElection(name)
	stopHealth, err := serveHealth(ctx, healthAddress, election.health.Check)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopHealth()) }()
	return Run(ctx, name, config, namespace, func(ctx context.Context, env Env) error { return election.lead(ctx, env, run) })
}

// Run runs a controller with no election and no health endpoint.
func Run(ctx context.Context, name string, config *rest.Config, namespace string, run RunFunc) error {
	kube, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	defer broadcaster.Shutdown()
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: kube.CoreV1().Events("")})
	// Events are given references, so the recorder needs to know no type.
	events := broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: name})
	err = run(ctx, Env{Config: config, Kube: kube, Namespace: namespace, Events: events})
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil // asked to stop while starting
	}
	return err
}
