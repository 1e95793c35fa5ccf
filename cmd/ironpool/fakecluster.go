package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ironpool-dev/ironpool/internal/loopback"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func (a *app) fakeClusterCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "fake-cluster --kubeconfig-out FILE",
		Short: "Serve a fake cluster on loopback, until interrupted",
		Long: "Serve a fake cluster on loopback, with TLS and a random token, until interrupted.\n" +
			"The kubeconfig appears once it serves, and is removed when it stops. Nothing else is kept.",
		Example: "  ironpool fake-cluster --kubeconfig-out fake.kubeconfig &\n  kubectl --kubeconfig fake.kubeconfig get openshiftnodepools",
	}
	options, flags := fakecluster.Options{NoRequestLog: true}, command.Flags()
	kubeconfig := flags.String("kubeconfig-out", "", "where to write the kubeconfig; a file that this command did not write is never replaced")
	seeds := addInput(command)
	flags.StringArrayVar(&options.CRDPaths, "crds", nil, "a file or folder of CRDs to install; may be repeated")
	flags.BoolVar(&options.GarbageCollection, "garbage-collection", false, "delete or orphan objects with their owners")
	flags.BoolVar(&options.NamespaceDeletion, "namespace-deletion", false, "empty and remove deleted namespaces")
	flags.BoolVar(&options.AdmissionPolicies, "admission-policies", false, "enforce ValidatingAdmissionPolicies")
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 || *kubeconfig == "" {
			return errors.New("name the kubeconfig to write with --kubeconfig-out")
		}
		return nil
	}
	command.RunE = withinTimeout(nil, func(ctx context.Context, _ []string) error {
		documents, faults, err := a.read(ctx, seeds)
		if err != nil {
			return err
		}
		if len(faults) > 0 {
			return faults
		}
		for _, document := range documents {
			options.Objects = append(options.Objects, document.Object)
		}
		cluster, err := fakecluster.New(options)
		if err != nil {
			return err
		}
		defer cluster.Close()
		return loopback.Serve(ctx, cluster.Config().Transport, *kubeconfig, func(address string) {
			a.notice("serving on %s; the kubeconfig is %s", address, *kubeconfig)
		})
	})
	return command
}
