package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/ironpool-dev/ironpool/pkg/controllers/nodepool"
)

func (a *app) uninstallCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "uninstall",
		Short: "Give every NodePool back, with its nodes, once the node pool controller is stopped",
		Long: "Remove the admission policies, release every NodePool and drop the pools' finalizers. No node is replaced.\n" +
			"Stop the node pool controller first. Afterwards the pools and their CRD can be deleted.",
		Example: "  ironpool uninstall --dry-run",
		Args:    cobra.NoArgs,
	}
	dryRun := command.Flags().Bool("dry-run", false, "only say what would be done")
	command.RunE = withinTimeout(addTimeout(command, 5*time.Minute), func(ctx context.Context, _ []string) error {
		config, err := a.config()
		if err != nil {
			return err
		}
		suffix := ""
		if *dryRun {
			suffix = " (dry run)"
		}
		return nodepool.Uninstall(ctx,
			config,
			nodepool.UninstallOptions{DryRun: *dryRun, Report: func(step string) { a.result("%s%s", step, suffix) }},
		)
	})
	return command
}
