package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/internal/fleet/status"
	"github.com/ironpool-dev/ironpool/pkg/plan"
)

type waitFlags struct {
	*selector
	*changeFlags
	all bool
}

func (a *app) waitCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "wait -f PATH | (pool/NAME | instance/NAME | hostpool/NAME | order/NAME)... | -l SELECTOR | --all",
		Short: "Wait until pools, instances and orders are ready, current and at their replicas",
		Example: `  ironpool wait -f pools/    # after a merge
  ironpool wait pool/general instance/database --timeout 2h`,
		ValidArgsFunction: a.completeNames,
	}
	f := &waitFlags{selector: addSelector(command), changeFlags: a.addChangeFlags(command)}
	f.addBase(command)
	command.Flags().BoolVar(&f.all, "all", false, "wait for every pool, and every instance, host pool and order of the namespace")
	command.Args = cobra.MatchAll(f.parse, func(_ *cobra.Command, args []string) error {
		ways := []bool{f.all, len(args) > 0 || f.LabelSelector != "", !f.in.IsEmpty()}
		if len(slices.DeleteFunc(ways, func(isGiven bool) bool { return !isGiven })) != 1 {
			return errors.New("give -f, or names or -l, or else --all")
		}
		if len(f.base) > 0 && f.in.IsEmpty() {
			return errors.New("--base goes with -f")
		}
		return nil
	})
	command.RunE = withinTimeout(addTimeout(command, time.Hour), func(ctx context.Context, _ []string) error { return a.wait(ctx, f) })
	return command
}

func (a *app) wait(ctx context.Context, f *waitFlags) error {
	wait := a.waitForSelection
	if !f.in.IsEmpty() {
		wait = a.waitForFiles
	}
	if err := wait(ctx, f); err != nil {
		return err
	}
	a.result("ready")
	return nil
}

func (a *app) waitForFiles(ctx context.Context, f *waitFlags) error {
	config, err := a.config()
	if err != nil {
		return err
	}
	options, err := a.planOptions(f.changeFlags)
	if err != nil {
		return err
	}
	return plan.Wait(ctx, config, options, a.waitingFor)
}

func (a *app) waitForSelection(ctx context.Context, f *waitFlags) error {
	client, err := a.fleet(f.selector)
	if err != nil {
		return err
	}
	if err := client.Wait(ctx, f.Selection, a.waitingFor, a.say); err != nil {
		return err
	}
	if f.all && !f.allNamespaces {
		a.noticeOtherNamespaces(ctx, client, f.Namespace)
	}
	return nil
}

func (a *app) waitingFor(what string) { a.progress("waiting for %s", what) }

// noticeOtherNamespaces says what --all has left out.
func (a *app) noticeOtherNamespaces(ctx context.Context, client *status.Client, namespace string) {
	everywhere, err := client.Look(ctx, status.Selection{})
	if err != nil {
		a.notice("note: namespaces other than %s are left out, and cannot be read: %s", namespace, err)
		return
	}
	others := sets.New[string]()
	for _, instance := range everywhere.Instances {
		others.Insert(instance.Namespace)
	}
	for _, pool := range everywhere.HostPools {
		others.Insert(pool.Namespace)
	}
	for _, order := range everywhere.Orders {
		others.Insert(order.Namespace)
	}
	if others.Delete(namespace).Len() > 0 {
		a.notice("warning: this left out the hosts in other namespaces: %s. To wait for those too, use -f or -A", strings.Join(sets.List(others), ", "))
	}
}
