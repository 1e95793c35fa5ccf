package main

import (
	"embed"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// help has the long description of each command that has one, under its name.
//
//go:embed help/*.txt
var help embed.FS

func addHelp(root *cobra.Command) {
	for _, command := range append(root.Commands(), root) {
		if text, err := help.ReadFile("help/" + command.Name() + ".txt"); err == nil {
			command.Long = command.Short + ".\n\n" + strings.TrimSpace(string(text))
		}
	}
}

// referenceCommand is for make generate.
func referenceCommand() *cobra.Command {
	return &cobra.Command{Use: "reference", Hidden: true, RunE: func(command *cobra.Command, _ []string) error {
		root := command.Root()
		page := "<!-- Generated from the command's help by make generate. Do not edit. -->\n\n# The ironpool command\n\n" + root.Long + "\n"
		for _, each := range root.Commands() {
			if each.IsAvailableCommand() {
				page += section(each)
			}
		}
		_, err := io.WriteString(command.OutOrStdout(), page)
		return err
	}}
}

func section(command *cobra.Command) string {
	description := command.Long
	if description == "" || command.Name() == "completion" {
		description = command.Short + "."
	}
	usage := strings.Join([]string{command.UseLine(), command.Example, command.LocalFlags().FlagUsagesWrapped(120)}, "\n\n")
	return fmt.Sprintf("\n## %s\n\n%s\n\n```text\n%s\n```\n", command.Name(), description, strings.TrimSpace(usage))
}
