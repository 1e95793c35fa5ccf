// Command quickstart applies one object of each kind and watches them arrive.
//
// It runs on a fake cluster. Given --kubeconfig it uses that cluster and only dry-runs
// its writes, which would order real machines. It never uses the current context by itself.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func main() {
	flags := flag.NewFlagSet("quickstart", flag.ExitOnError)
	kubeconfig := flags.String("kubeconfig", "", "dry-run against this cluster instead of a fake one")
	file := flags.String("f", "", "read the pool from this YAML file instead of building it")
	_ = flags.Parse(os.Args[1:]) // exits on error
	if flags.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "unexpected argument %q: name a file with -f\n", flags.Arg(0))
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Stdout, *kubeconfig, *file)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "quickstart:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, kubeconfig, file string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	pool, err := loadPool(file)
	if err != nil {
		return err
	}
	if kubeconfig != "" {
		config, err := loadConfig(kubeconfig)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "Using %s. Every write is a dry run.\n", config.Host)
		return tour(ctx, out, config, pool, true)
	}

	fmt.Fprintln(out, "Using a fake cluster in this process.")
	cluster, err := fakecluster.New(fakecluster.Options{})
	if err != nil {
		return err
	}
	defer cluster.Close()
	return tour(ctx, out, cluster.Config(), pool, false)
}

// loadConfig reads that file alone. clientcmd's usual loaders fall back to the pod's own cluster.
func loadConfig(path string) (*rest.Config, error) {
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		return nil, fmt.Errorf("read kubeconfig: %w", err)
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("read kubeconfig %s: %w", path, err)
	}
	return config, nil
}
