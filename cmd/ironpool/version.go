package main

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func (a *app) versionCommand() *cobra.Command {
	command := &cobra.Command{Use: "version", Short: "Print the version", Example: "  ironpool version -o json", Args: cobra.NoArgs}
	output := addFormat(command, "")
	command.RunE = withinTimeout(nil, func(context.Context, []string) error {
		version := struct {
			Version string `json:"version"`
			Go      string `json:"go"`
		}{"(unknown)", runtime.Version()}
		if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
			version.Version = info.Main.Version
		}
		if *output != "" {
			return a.print(*output, version)
		}
		a.result("ironpool %s, built with %s", version.Version, version.Go)
		return nil
	})
	return command
}
