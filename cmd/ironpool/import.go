package main

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ironpool-dev/ironpool/internal/fleet/importer"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
)

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import [NAME...] [-f PATH]",
		Short: "Print Karpenter NodePools as OpenshiftNodePools that are marked for adoption",
		Example: `  ironpool import -f nodepool.yaml > pool.yaml
  ironpool import -l team=blue | ironpool plan -f -    # those on the cluster`,
	}
	in, output := a.addInput(command), addFormat(command, "yaml")
	selectorText := command.Flags().StringP("selector", "l", "", "import only those with these labels")
	var selector labels.Selector
	command.Args = func(*cobra.Command, []string) (err error) {
		selector, err = labels.Parse(*selectorText)
		return err
	}
	command.RunE = withinTimeout(addTimeout(command, time.Minute), func(ctx context.Context, names []string) error {
		return a.importPools(ctx, in, importer.Importer{Names: names, Selector: selector, Notice: a.say}, *output)
	})
	return command
}

func (a *app) importPools(ctx context.Context, in *inputFlags, chosen importer.Importer, output format) error {
	documents, unread, err := in.Read(ctx)
	if err != nil {
		return err
	}
	if in.IsEmpty() {
		config, err := a.config()
		if err != nil {
			return err
		}
		if documents, err = chosen.OnCluster(ctx, config); err != nil {
			return err
		}
	}
	pools, faults, err := chosen.Pools(ctx, documents)
	if faults = slices.Concat(unread, faults); len(faults) > 0 {
		return input.InOrder(faults)
	}
	if err != nil {
		return err
	}
	return a.printObjects(output, pools)
}
