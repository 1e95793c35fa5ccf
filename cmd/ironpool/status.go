package main

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ironpool-dev/ironpool/internal/fleet/status"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
)

// selector is the flags and arguments that choose objects.
type selector struct {
	status.Selection
	allNamespaces bool
}

func addSelector(command *cobra.Command) *selector {
	s := &selector{}
	command.Flags().StringVarP(&s.LabelSelector, "selector", "l", "", "choose by label")
	command.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "look for instances, host pools and orders in every namespace")
	return s
}

// parse takes NAME or pool/NAME for a pool, and instance/NAME, hostpool/NAME or order/NAME.
func (s *selector) parse(_ *cobra.Command, args []string) error {
	for _, arg := range args {
		word, name, hasKind := strings.Cut(arg, "/")
		if !hasKind {
			word, name = kinds.OpenshiftNodePool, arg
		}
		if strings.EqualFold(word, status.NodePool) {
			word = kinds.OpenshiftNodePool // A plain NodePool is looked for among the pools.
		}
		kind, isKnown := kinds.Called(word)
		if !isKnown {
			return fmt.Errorf("%q is not pool/NAME, instance/NAME, hostpool/NAME or order/NAME", arg)
		}
		s.Add(kind.Kind, name)
	}
	_, err := labels.Parse(s.LabelSelector)
	return err
}

func (a *app) fleet(s *selector) (*status.Client, error) {
	config, err := a.config()
	if err == nil && !s.allNamespaces {
		s.Namespace, _, err = a.cluster.ToRawKubeConfigLoader().Namespace()
	}
	if err != nil {
		return nil, err
	}
	return status.NewForConfig(config)
}

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "status [pool/NAME | instance/NAME | hostpool/NAME | order/NAME]...",
		Short:   "Show how far pools, instances and orders are, and what blocks them",
		Example: "  ironpool status -A\n  ironpool status general --watch",
	}
	s, output := addSelector(command), addFormat(command, "")
	watch := command.Flags().BoolP("watch", "w", false, "print again whenever it changes, until interrupted")
	command.Args, command.ValidArgsFunction = s.parse, a.completeNames
	command.RunE = withinTimeout(addTimeout(command, 0), func(ctx context.Context, _ []string) error {
		client, err := a.fleet(s)
		if err != nil {
			return err
		}
		if *watch {
			return a.watchStatus(ctx, client, s.Selection, *output)
		}
		overview, err := client.Look(ctx, s.Selection)
		if err != nil {
			return err
		}
		return a.showOverview(overview, *output)
	})
	return command
}

// watchStatus prints each new overview, until it is interrupted.
func (a *app) watchStatus(ctx context.Context, client *status.Client, selection status.Selection, output format) error {
	var shown status.Overview
	err := await.Every(ctx, 2*time.Second, func(ctx context.Context) (bool, error) {
		overview, err := client.Look(ctx, selection)
		if ctx.Err() == nil && await.Transient(err) {
			a.notice("warning: %s", err)
		}
		if err != nil || reflect.DeepEqual(overview, shown) {
			return false, err
		}
		shown = overview
		return false, a.showOverview(overview, output)
	})
	if ctx.Err() != nil {
		return nil //nolint:nilerr // An interrupt is how a watch ends.
	}
	return err
}

func (a *app) showOverview(overview status.Overview, output format) error {
	for _, note := range overview.Notes {
		a.notice("warning: %s", note)
	}
	if output != "" {
		return a.print(output, overview)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = cmp.Or(escape(cell, ""), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	hasRows := false
	heading := func(cells ...string) {
		if hasRows {
			fmt.Fprintln(table)
		}
		hasRows = true
		row(cells...)
	}
	for i, pool := range overview.Pools {
		if i == 0 {
			heading("POOL", "NODES", "OUTDATED", "ASKED", "RUNNING", "RELEASE", "WAITING FOR")
		}
		nodes := strconv.Itoa(pool.Nodes)
		if pool.Replicas != nil {
			nodes += fmt.Sprint("/", *pool.Replicas)
		}
		row(pool.Name, nodes, strconv.Itoa(pool.Outdated), pool.StreamAsked, pool.StreamRunning, pool.Release, pool.Cause)
	}
	for i, instance := range overview.Instances {
		if i == 0 {
			heading("INSTANCE", "STATE", "HOST", "CAUSE")
		}
		row(instance.Namespace+"/"+instance.Name, string(instance.State), instance.Host, instance.Cause)
	}
	for i, pool := range overview.HostPools {
		if i == 0 {
			heading("HOST POOL", "HOSTS", "CAUSE")
		}
		row(pool.Namespace+"/"+pool.Name, fmt.Sprint(pool.Hosts, "/", pool.Replicas), pool.Cause)
	}
	for i, order := range overview.Orders {
		if i == 0 {
			heading("ORDER", "STATE", "HUB", "CAUSE")
		}
		row(order.Namespace+"/"+order.Name, string(order.State), order.Hub, order.Cause)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if text.Len() == 0 {
		a.notice("found no pool or instance")
	}
	a.write(a.stdout, text.String(), false)
	return nil
}
