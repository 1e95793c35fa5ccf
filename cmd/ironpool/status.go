package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ironpool-dev/ironpool/internal/await"
	"github.com/ironpool-dev/ironpool/pkg/fleet"
)

// selector is the flags and arguments that choose pools and instances.
type selector struct {
	fleet.Selection
	allNamespaces bool
}

func addSelector(command *cobra.Command) *selector {
	s := &selector{}
	command.Flags().StringVarP(&s.LabelSelector, "selector", "l", "", "choose by label")
	command.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "look for instances in every namespace")
	return s
}

// parse takes NAME or pool/NAME for a pool, and instance/NAME for an instance.
func (s *selector) parse(_ *cobra.Command, args []string) error {
	for _, arg := range args {
		switch kind, name, hasKind := strings.Cut(arg, "/"); {
		case !hasKind:
			s.Pools = append(s.Pools, arg)
		case slices.Contains([]string{"pool", "onp", "openshiftnodepool"}, strings.ToLower(kind)):
			s.Pools = append(s.Pools, name)
		case slices.Contains([]string{"instance", "bmi", "baremetalinstance"}, strings.ToLower(kind)):
			s.Instances = append(s.Instances, name)
		default:
			return fmt.Errorf("%q is not pool/NAME or instance/NAME", arg)
		}
	}
	_, err := labels.Parse(s.LabelSelector)
	return err
}

func (a *app) fleet(s *selector) (*fleet.Client, error) {
	config, err := a.config()
	if err == nil && !s.allNamespaces {
		s.Namespace, _, err = a.cluster.ToRawKubeConfigLoader().Namespace()
	}
	if err != nil {
		return nil, err
	}
	return fleet.NewForConfig(config)
}

func (a *app) waitCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "wait (pool/NAME | instance/NAME)... | -l SELECTOR | --all",
		Short: "Wait until pools and instances are ready, current and at their replicas",
		Example: `  ironpool apply -f pools/ && ironpool wait --all
  ironpool wait pool/general instance/database --timeout 2h`,
	}
	s, all := addSelector(command), command.Flags().Bool("all", false, "wait for every pool, and every instance of the namespace")
	command.Args = cobra.MatchAll(s.parse, func(_ *cobra.Command, args []string) error {
		if *all == (len(args) > 0 || s.LabelSelector != "") {
			return errors.New("give names or -l, or else --all")
		}
		return nil
	})
	command.RunE = withinTimeout(addTimeout(command, time.Hour), func(ctx context.Context, _ []string) error {
		client, err := a.fleet(s)
		if err != nil {
			return err
		}
		if err := client.Wait(ctx, s.Selection, func(waitingFor string) { a.progress("waiting for %s", waitingFor) }); err != nil {
			return err
		}
		a.result("ready")
		return nil
	})
	return command
}

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "status [pool/NAME | instance/NAME]...",
		Short:   "Show how far pools and instances are, and what blocks them",
		Example: "  ironpool status -A\n  ironpool status general --watch",
	}
	s, output := addSelector(command), addFormat(command, "")
	watch := command.Flags().BoolP("watch", "w", false, "print again whenever it changes, until interrupted")
	command.Args = s.parse
	command.RunE = withinTimeout(addTimeout(command, 0), func(ctx context.Context, _ []string) error {
		client, err := a.fleet(s)
		if err != nil {
			return err
		}
		for shown := (fleet.Overview{}); ; {
			overview, err := client.Look(ctx, s.Selection)
			if err == nil && !reflect.DeepEqual(overview, shown) {
				shown, err = overview, a.showOverview(overview, *output)
			}
			if !*watch || (err != nil && ctx.Err() == nil && !await.Transient(err)) {
				return err
			}
			if err != nil && ctx.Err() == nil {
				a.notice("warning: %s", err)
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(2 * time.Second):
			}
		}
	})
	return command
}

func (a *app) showOverview(overview fleet.Overview, output format) error {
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
	for i, pool := range overview.Pools {
		if i == 0 {
			row("POOL", "NODES", "OUTDATED", "ASKED", "RUNNING", "RELEASE", "WAITING FOR")
		}
		nodes := strconv.Itoa(pool.Nodes)
		if pool.Replicas != nil {
			nodes += fmt.Sprint("/", *pool.Replicas)
		}
		row(pool.Name, nodes, strconv.Itoa(pool.Outdated), pool.StreamAsked, pool.StreamRunning, pool.Release, pool.Cause)
	}
	for i, instance := range overview.Instances {
		if i == 0 && len(overview.Pools) > 0 {
			fmt.Fprintln(table)
		}
		if i == 0 {
			row("INSTANCE", "STATE", "HOST", "CAUSE")
		}
		row(instance.Namespace+"/"+instance.Name, string(instance.State), instance.Host, instance.Cause)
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
