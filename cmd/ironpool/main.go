// Command ironpool validates, imports and applies manifests, follows rollouts and audits node classes.
// It exits with 0 on success, 1 on a failure, 2 on a wrong call, and 3 for a disruption that is not allowed.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/ironpool-dev/ironpool/pkg/manifest"
	"github.com/ironpool-dev/ironpool/pkg/plan"
)

// softMemoryLimit makes the collector work harder on the largest input, rather than double the heap.
const softMemoryLimit = 360 << 20

// maxRemoteSilence is how long a remote of a kustomization may take to begin its answer.
const maxRemoteSilence = 15 * time.Second

// chatter is what the API server's libraries log as a fake cluster starts and stops.
var chatter = regexp.MustCompile(`NamingConditionController|[cC]aches (to|are) sync|refreshing policies|not an metav1.Status`)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	notices := newConsole(os.Stdout, os.Stderr)
	klog.SetLogger(funcr.New(func(_, line string) {
		if !chatter.MatchString(line) {
			notices.notice("%s", line)
		}
	}, funcr.Options{}))
	debug.SetMemoryLimit(softMemoryLimit)
	debug.SetGCPercent(400) // The limit above bounds the heap, so the collector may rest below it.
	// kustomize fetches remote files through this transport, and takes no other.
	http.DefaultTransport.(*http.Transport).ResponseHeaderTimeout = maxRemoteSilence
	code := run(ctx, os.Args[1:], os.Stdin, notices)
	stop()
	os.Exit(code)
}

// app is what the subcommands share.
type app struct {
	*console
	stdin   io.Reader
	cluster *genericclioptions.ConfigFlags
}

// failure is an error of a call that was itself right. Any other error comes from parsing the call.
type failure struct{ error }

func run(ctx context.Context, args []string, stdin io.Reader, out *console) (exitCode int) {
	a := &app{out, stdin, genericclioptions.NewConfigFlags(true)}
	root := &cobra.Command{
		Use:           "ironpool",
		Short:         "Validate and apply the node objects of an OpenShift fleet",
		Example:       "  ironpool validate -f pools/\n  ironpool apply -f pools/ --wait",
		SilenceErrors: true, SilenceUsage: true,
	}
	a.cluster.CacheDir = nil // nothing is cached
	a.cluster.AddFlags(root.PersistentFlags())
	root.AddCommand(
		a.validateCommand(), a.planCommand(), a.applyCommand(), a.importCommand(), a.crdsCommand(),
		a.statusCommand(), a.waitCommand(), a.rolloutCommand(), a.powerCommand(), a.auditCommand(),
		a.uninstallCommand(), a.fakeClusterCommand(), a.versionCommand(), referenceCommand(),
	)
	addHelp(root)
	root.SetArgs(args)
	root.SetOut(out.stdout)
	root.SetErr(out.stderr)
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		if !command.Runnable() { // cobra would print its help and succeed
			command.RunE = func(*cobra.Command, []string) error { return errors.New("name a shell") }
		}
	}

	command, err := root.ExecuteContextC(ctx)
	var failed failure
	var faults manifest.Errors
	switch err = errors.Join(err, out.finish()); {
	case err == nil:
		return 0
	case errors.As(err, &failed) && errors.Is(failed.error, plan.ErrNotAllowed):
		out.notice("error: %s", failed.error)
		return 3
	case !errors.As(err, &failed):
		out.notice("error: %s", strings.Join(strings.Fields(err.Error()), " "))
		out.notice("See '%s --help'.", command.CommandPath())
		return 2
	case errors.As(failed.error, &faults):
		for _, fault := range faults {
			out.notice("%s", fault)
		}
	case apierrors.HasStatusCause(failed.error, metav1.CauseTypeUnexpectedServerResponse) && apierrors.IsNotFound(failed.error):
		out.notice("error: %s; does the cluster have that CRD?", failed.error)
	default:
		out.notice("error: %s", failed.error)
	}
	return 1
}

// withinTimeout runs a subcommand whose call has been checked, within a timeout if there is one.
func withinTimeout(timeout *time.Duration, work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		if timeout != nil && *timeout < 0 {
			return errors.New("--timeout may not be negative")
		}
		if timeout != nil && *timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, *timeout)
			defer cancel()
		}
		switch err := work(ctx, args); {
		case err == nil:
			return nil
		case timeout != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
			return failure{fmt.Errorf("%w (--timeout %s ran out)", err, *timeout)}
		default:
			return failure{err}
		}
	}
}

func addTimeout(command *cobra.Command, standard time.Duration) *time.Duration {
	return command.Flags().Duration("timeout", standard, "give up after this long; 0 waits for ever")
}

func (a *app) config() (*rest.Config, error) {
	config, err := a.cluster.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("load kubeconfig: %w", err)
	}
	// Where it finds nothing, client-go falls back to a default address, at which a wait would retry for an hour.
	paths := os.Getenv(clientcmd.RecommendedConfigPathEnvVar)
	if paths != "" && config.Host == clientcmd.ClusterDefaults.Server && !a.namesAServer() {
		return nil, fmt.Errorf("$KUBECONFIG is %q, which names no kubeconfig with a cluster in it", paths)
	}
	config.QPS, config.WarningHandler = -1, a.console // requests go one at a time
	return config, nil
}

// namesAServer reports whether a flag or a kubeconfig gives a server's address.
func (a *app) namesAServer() bool {
	file, err := a.cluster.ToRawKubeConfigLoader().RawConfig()
	return *a.cluster.APIServer != "" || *a.cluster.KubeConfig != "" || err == nil && len(file.Clusters) > 0
}
