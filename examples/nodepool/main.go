// Command nodepool runs the controller that renders each OpenshiftNodePool into a Karpenter NodePool.
// deploy.yaml puts it on a cluster.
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

	"github.com/ironpool-dev/ironpool/pkg/controllers/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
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

func parse(args []string) (options nodepool.Options, kubeconfig string, err error) {
	flags := flag.NewFlagSet("ironpool-nodepool", flag.ExitOnError)
	flags.StringVar(&kubeconfig, "kubeconfig", "", "path of a kubeconfig; by default kubectl's rules apply")
	flags.StringVar(&options.Namespace, "namespace", "", "namespace of the controller's inputs; by default that of the kubeconfig or pod")
	flags.StringVar(&options.HealthAddress, "health-address", "127.0.0.1:0", "where to serve /healthz, /readyz and /metrics; port 0 takes a free one")
	policy := flags.Bool("admission-policy", true, "refuse direct changes of rendered NodePools; false removes the policies")
	flags.StringVar(&options.Region, "region", "", "AWS region whose boot images go into derived classes and token Secrets")
	flags.Func("release", "the cluster's release, such as 5.0.1; by default ClusterVersion's", func(release string) error {
		options.Release = release
		_, err := osstream.Resolve(osstream.Request{Release: release})
		return err
	})
	err = flags.Parse(args)
	options.NoAdmissionPolicy = !*policy
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	return options, kubeconfig, err
}

func run(ctx context.Context, kubeconfig string, options nodepool.Options) error {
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
	return nodepool.Run(ctx, config, options)
}
