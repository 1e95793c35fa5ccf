package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/ironpool-dev/ironpool/pkg/controllers/nodepool"
)

func (a *app) uninstallCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "uninstall",
		Short:   "Give every NodePool back, with its nodes, once the node pool controller is stopped",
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
		steps := 0
		err = nodepool.Uninstall(ctx, config, nodepool.UninstallOptions{
			DryRun: *dryRun,
			Warn:   func(warning string) { a.notice("warning: %s", warning) },
			Report: func(step string) {
				steps++
				a.result("%s%s", step, suffix)
			},
		})
		if err == nil && steps == 0 {
			a.notice("there is nothing to undo")
		}
		return err
	})
	return command
}
