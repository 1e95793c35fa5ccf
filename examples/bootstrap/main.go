// Command bootstrap sets up a new cluster: a PriorityClass, a node class and a pool that boots a FIPS
// image. Then it audits the cluster. It can be run any number of times, also before Karpenter's CRDs exist.
//
// The PriorityClass lets its pods preempt others. It does not place them on any node.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/ironpool-dev/ironpool"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/pkg/audit"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

var (
	//go:embed nodes.yaml
	nodes string
	//go:embed hosted.yaml
	hostedNodes string
)

func applyOptions() metav1.ApplyOptions {
	return metav1.ApplyOptions{FieldManager: "bootstrap", Force: true}
}

func main() {
	flags := flag.NewFlagSet("bootstrap", flag.ExitOnError)
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	flags.StringVar(&rules.ExplicitPath, "kubeconfig", "", "path of a kubeconfig; by default kubectl's rules apply")
	hosted := flags.Bool("hosted", false, "the cluster is hosted by HyperShift: apply hosted.yaml, which names no image to audit")
	timeout := flags.Duration("timeout", 10*time.Minute, "give up after this long")
	_ = flags.Parse(os.Args[1:]) // exits on error
	if flags.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "unexpected argument %q\n", flags.Arg(0))
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithTimeout(ctx, *timeout)
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err == nil {
		err = run(ctx, os.Stdout, config, *hosted)
	}
	cancel()
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bootstrap:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, config *rest.Config, hosted bool) error {
	file, text, pool := "nodes.yaml", nodes, "fips"
	if hosted {
		file, text, pool = "hosted.yaml", hostedNodes, "general"
	}
	client, err := ssa.NewForConfig(config)
	if err != nil {
		return err
	}
	if err := applyPriorityClass(ctx, out, config, client); err != nil {
		return err
	}
	results, err := client.ApplyManifest(ctx, file, strings.NewReader(text), applyOptions()) // It waits for each object's CRD.
	for _, result := range results {
		fmt.Fprintf(out, "%s/%s %s\n", result.Object.GetKind(), result.Object.GetName(), result.Action)
	}
	if err != nil {
		return err
	}
	if err := waitRendered(ctx, config, pool); err != nil || hosted {
		return err
	}

	approved := audit.NamePattern{Owner: "amazon", Pattern: "bottlerocket-aws-k8s-*-fips-*"}
	report, err := audit.Run(ctx, config, audit.Policy{ImageNames: []audit.NamePattern{approved}})
	if err != nil {
		return err
	}
	if !report.Passed() {
		return fmt.Errorf("the audit failed: %q", report.Pools)
	}
	fmt.Fprintf(out, "audit passed; nodes that it does not cover: %q\n", report.UncoveredNodes)
	return nil
}

// waitRendered waits for the NodePool that the audit reads. That needs no cloud, as Ready would.
func waitRendered(ctx context.Context, config *rest.Config, name string) error {
	cs, err := ironpool.NewForConfig(config)
	if err != nil {
		return err
	}
	var pending error
	err = wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		pool, err := cs.KarpenterV1beta1().OpenshiftNodePools().Get(ctx, name, metav1.GetOptions{})
		if pending = err; err != nil {
			return false, nil //nolint:nilerr // the server may be back soon, and pending has the error
		}
		ready := meta.FindStatusCondition(pool.Status.Conditions, karpenterv1beta1.ConditionReady)
		if ready == nil || ready.ObservedGeneration != pool.Generation {
			pending = errors.New("no verdict on the current spec (is the node pool controller running?)")
			return false, nil
		}
		switch ready.Reason {
		case karpenterv1beta1.ReasonNameConflict, karpenterv1beta1.ReasonValidationFailed:
			return false, errors.New(ready.Message)
		case karpenterv1beta1.ReasonAwaitingRelease, karpenterv1beta1.ReasonNodePoolRefused:
			pending = errors.New(ready.Message)
		}
		return pending == nil, nil
	})
	if err != nil {
		return fmt.Errorf("wait until pool %q is rendered: %w", name, errors.Join(err, pending))
	}
	return nil
}
