package main

import (
	"context"
	"encoding/json"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/internal/await"
	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/pkg/lint"
)

func (a *app) crdsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "crds [--install]",
		Short: "Print the CRDs, or install them and wait until they are served",
		Long: "Print the CRDs, or install them and wait until they are served.\n" +
			"Those that other projects own are created when missing, and never changed.",
		Example: `  ironpool crds > crds.yaml
  ironpool crds --install`,
		Args: cobra.NoArgs,
	}
	install, output := command.Flags().Bool("install", false, "install them on the cluster"), addFormat(command, "yaml")
	own := command.Flags().Bool("own", false, "print only the CRD that this project owns")
	jsonSchema := command.Flags().Bool("json-schema", false, "print one JSON Schema of all the kinds, for an editor")
	command.MarkFlagsMutuallyExclusive("install", "output", "json-schema")
	command.MarkFlagsMutuallyExclusive("install", "own", "json-schema")
	command.RunE = withinTimeout(addTimeout(command, time.Minute), func(ctx context.Context, _ []string) error {
		if *install {
			return a.installCRDs(ctx)
		}
		if *jsonSchema {
			text, err := lint.JSONSchema()
			if err != nil {
				return err
			}
			return a.print("json", json.RawMessage(text))
		}
		var objects []*unstructured.Unstructured
		for _, crd := range crds.All() {
			if kind, _ := kinds.At(schema.ParseGroupResource(crd.Name)); *own && !kind.Owned {
				continue
			}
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
	for _, kind := range kinds.All() {
		served, err := await.IsServed(ctx, config, kind.Resource())
		switch name := kind.Resource().GroupResource(); {
		case err != nil:
			return err
		case served:
			a.result("%s served", name)
		default:
			a.notice("%s is left as it is, and does not serve %s", name, kind.Version)
		}
	}
	return nil
}
