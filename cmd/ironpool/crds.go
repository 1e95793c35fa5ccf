package main

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/spf13/cobra"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/internal/fleet/crddiff"
	"github.com/ironpool-dev/ironpool/internal/fleet/lint"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

func (a *app) crdsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "crds [--install | --diff [PATH...]]",
		Short: "Print the CRDs, or install them and wait until they are served",
		Example: `  ironpool crds > crds.yaml
  ironpool crds --install
  ironpool crds --diff    # is the cluster newer than this build?`,
	}
	install, output := command.Flags().Bool("install", false, "install them on the cluster"), addFormat(command, "yaml")
	own := command.Flags().Bool("own", false, "print only the CRD that this project owns")
	orders := command.Flags().Bool("orders", false, "also print or install the CRD of Order, for a cluster that takes orders")
	jsonSchema := command.Flags().Bool("json-schema", false, "print one JSON Schema of all the kinds, for an editor")
	command.MarkFlagsMutuallyExclusive("install", "output", "json-schema")
	command.MarkFlagsMutuallyExclusive("install", "own", "json-schema")
	diff := command.Flags().Bool("diff", false, "compare the cluster's CRDs, or those in the given paths, with this build's")
	paths := command.Flags().StringArrayP("filename", "f", nil, "with --diff, a file or folder of CRDs; may be repeated")
	command.MarkFlagsMutuallyExclusive("diff", "install", "json-schema")
	command.MarkFlagsMutuallyExclusive("diff", "own")
	command.MarkFlagsMutuallyExclusive("diff", "output")
	command.Args = func(_ *cobra.Command, args []string) error {
		if !*diff && len(args)+len(*paths) > 0 {
			return errors.New("only --diff takes a path")
		}
		return nil
	}
	command.RunE = withinTimeout(addTimeout(command, time.Minute), func(ctx context.Context, args []string) error {
		if *diff {
			return a.diffCRDs(ctx, append(args, *paths...))
		}
		definitions := crds.All()
		if *orders {
			definitions = allcrds.All()
		}
		if *install {
			return a.installCRDs(ctx, definitions)
		}
		if *jsonSchema {
			text, err := lint.JSONSchema()
			if err != nil {
				return err
			}
			return a.print("json", json.RawMessage(text))
		}
		var objects []*unstructured.Unstructured
		for _, crd := range definitions {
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

func (a *app) installCRDs(ctx context.Context, definitions []*apiextensionsv1.CustomResourceDefinition) error {
	config, err := a.config()
	if err != nil {
		return err
	}
	if err := crds.Install(ctx, config, definitions...); err != nil {
		return err
	}
	for _, crd := range definitions {
		kind, _ := kinds.At(schema.ParseGroupResource(crd.Name))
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

func (a *app) diffCRDs(ctx context.Context, paths []string) error {
	definitions, side, err := a.otherCRDs(ctx, paths)
	if err != nil {
		return err
	}
	report, err := crddiff.Compare(definitions, side)
	for _, name := range report.Missing {
		// Files may hold only the CRD that their user wants compared.
		if len(paths) > 0 {
			a.notice("not compared: found no CRD %s", name)
		} else {
			report.Differences = append(report.Differences, "the cluster lacks the CRD "+name)
		}
	}
	if err != nil {
		return err
	}
	for _, difference := range report.Differences {
		a.result("%s", difference)
	}
	if len(report.Differences) > 0 {
		return errors.New("the CRDs differ from this build's")
	}
	a.result("no differences")
	return nil
}

// otherCRDs returns those in the paths, or with no path the cluster's.
func (a *app) otherCRDs(ctx context.Context, paths []string) (definitions []*apiextensionsv1.CustomResourceDefinition, side string, err error) {
	if len(paths) > 0 {
		definitions, err = manifest.Reader{Stdin: a.stdin}.CRDs(paths...)
		return definitions, "the given CRD", err
	}
	config, err := a.config()
	if err != nil {
		return nil, "", err
	}
	var resources []schema.GroupResource
	for _, kind := range kinds.All() {
		resources = append(resources, kind.Resource().GroupResource())
	}
	definitions, err = crddiff.OnCluster(ctx, config, resources...)
	return definitions, "the cluster", err
}
