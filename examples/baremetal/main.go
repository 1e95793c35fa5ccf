// Command baremetal runs the controller that fulfils orders for hosts.
// deploy.yaml puts it on the front cluster, hub.yaml prepares a hub, and sample.yaml places an order.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/ironpool-dev/ironpool/pkg/controllers/fulfilment"
)

func main() {
	options, kubeconfig, err := parse(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	klog.SetLoggerWithOptions(logger, klog.ContextualLogger(true))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, kubeconfig, options)
	stop()
	if err != nil {
		logger.Error(err, "Stopped")
		os.Exit(1)
	}
	logger.Info("Stopped")
}

func parse(args []string) (options fulfilment.Options, kubeconfig string, err error) {
	flags := flag.NewFlagSet("ironpool-baremetal", flag.ExitOnError)
	flags.StringVar(&kubeconfig, "kubeconfig", "", "path of a kubeconfig; by default kubectl's rules apply")
	flags.StringVar(&options.Namespace, "namespace", "", "namespace of the controller's inputs; by default that of the kubeconfig or pod")
	flags.StringVar(&options.HealthAddress, "health-address", "127.0.0.1:0", "where to serve /healthz, /readyz and /metrics; port 0 takes a free one")
	err = flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	return options, kubeconfig, err
}

func run(ctx context.Context, kubeconfig string, options fulfilment.Options) error {
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	rules.ExplicitPath = kubeconfig
	overrides.Context.Namespace = options.Namespace
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	config, err := loader.ClientConfig()
	if err == nil {
		options.Namespace, _, err = loader.Namespace()
	}
	if err != nil {
		return fmt.Errorf("load kubeconfig: %w", err)
	}
	return fulfilment.Run(ctx, config, options)
}
