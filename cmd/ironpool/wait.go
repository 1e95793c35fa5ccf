package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/fleet/status"
)

type waitFlags struct {
	*selector
	in  *inputFlags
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
	f := &waitFlags{selector: addSelector(command), in: a.addInput(command)}
	command.Flags().BoolVar(&f.all, "all", false, "wait for every pool, and every instance, host pool and order of the namespace")
	command.Args = cobra.MatchAll(f.parse, func(_ *cobra.Command, args []string) error {
		ways := []bool{f.all, len(args) > 0 || f.LabelSelector != "", !f.in.IsEmpty()}
		if len(slices.DeleteFunc(ways, func(isGiven bool) bool { return !isGiven })) != 1 {
			return errors.New("give -f, or names or -l, or else --all")
		}
		return nil
	})
	command.RunE = withinTimeout(addTimeout(command, time.Hour), func(ctx context.Context, _ []string) error { return a.wait(ctx, f) })
	return command
}

func (a *app) wait(ctx context.Context, f *waitFlags) (err error) {
	if !f.in.IsEmpty() {
		if f.Objects, err = a.objectsToWaitFor(ctx, f.in); err != nil {
			return err
		}
	}
	client, err := a.fleet(f.selector)
	if err != nil {
		return err
	}
	if err := client.Wait(ctx, f.Selection, a.waitingFor); err != nil {
		return err
	}
	overview, err := client.Look(ctx, f.Selection)
	if err != nil {
		return err
	}
	for _, note := range overview.Notes {
		a.notice("warning: %s", note)
	}
	if f.all && !f.allNamespaces {
		a.noticeOtherNamespaces(ctx, client, f.Namespace)
	}
	a.result("ready")
	return nil
}

func (a *app) waitingFor(what string) { a.progress("waiting for %s", what) }

// objectsToWaitFor returns those of the files that have a readiness, and the classes.
func (a *app) objectsToWaitFor(ctx context.Context, in *inputFlags) (objects []*unstructured.Unstructured, err error) {
	namespace, err := a.namespace()
	if err != nil {
		return nil, err
	}
	in.KeepUnknownFields = true // A field that this build does not know is the cluster's to judge.
	documents, faults, err := in.Read(ctx)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		if !input.IsOurs(document.Object) && !strings.HasSuffix(document.Object.GetKind(), "NodeClass") {
			in.Notice.Skip(document)
			continue
		}
		objects, faults = append(objects, document.Object), append(faults, namespace.Locate(document)...)
	}
	if len(faults) > 0 {
		return nil, input.InOrder(faults)
	}
	if len(objects) == 0 {
		return nil, input.ErrNoneOfOurs
	}
	return objects, nil
}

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
