package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/internal/convert"
)

func (a *app) crdsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "crds [--install]",
		Short: "Print the CRDs, or install them and wait until they are served",
		Long:  "Print the CRDs, or install them and wait until they are served.\nThe two that other projects own are created when missing, and never changed.",
		Example: `  ironpool crds > crds.yaml
  ironpool crds --install`,
		Args: cobra.NoArgs,
	}
	install, output := command.Flags().Bool("install", false, "install them on the cluster"), addFormat(command, "yaml")
	command.MarkFlagsMutuallyExclusive("install", "output")
	command.RunE = does(addTimeout(command, time.Minute), func(ctx context.Context, _ []string) error {
		if *install {
			return a.installCRDs(ctx)
		}
		var objects []*unstructured.Unstructured
		for _, crd := range crds.All() {
			object, err := convert.To[unstructured.Unstructured](crd)
			if err != nil {
				return err
			}
			delete(object.Object, "status")
			objects = append(objects, object)
		}
		return a.printObjects(*output, objects)
	})
	return command
}

func (a *app) installCRDs(ctx context.Context) error {
	config, err := a.config()
	if err != nil {
		return err
	}
	if err := crds.Install(ctx, config); err != nil {
		return err
	}
	for _, crd := range crds.All() {
		a.result("%s served", crd.Name)
	}
	return nil
}
