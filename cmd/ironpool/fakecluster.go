package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
	"github.com/ironpool-dev/ironpool/internal/server/loopback"
	"github.com/ironpool-dev/ironpool/internal/server/seed"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

func (a *app) fakeClusterCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "fake-cluster --kubeconfig-out FILE",
		Short:   "Serve a fake cluster on loopback, until interrupted",
		Example: "  ironpool fake-cluster --kubeconfig-out fake.kubeconfig &\n  kubectl --kubeconfig fake.kubeconfig get openshiftnodepools",
	}
	options, flags := fakecluster.Options{NoRequestLog: true}, command.Flags()
	kubeconfig := flags.String("kubeconfig-out", "", "where to write the kubeconfig; a file that this command did not write is never replaced")
	seeds := a.addInput(command)
	flags.StringArrayVar(&options.CRDPaths, "crds", nil, "a file or folder of CRDs to install; may be repeated")
	flags.BoolVar(&options.GarbageCollection, "garbage-collection", false, "delete or orphan objects with their owners")
	flags.BoolVar(&options.NamespaceDeletion, "namespace-deletion", false, "empty and remove deleted namespaces")
	flags.BoolVar(&options.Workloads, "workloads", false, "run Deployments, StatefulSets, DaemonSets, Jobs and their pods, and collect garbage and namespaces")
	var with standIns
	flags.BoolVar(&with.karpenter, "karpenter", false, "run Karpenter on simulated machines, with the EC2NodeClass 'default' and garbage collection")
	flags.StringToStringVar(&with.images, "ami", nil, "with --karpenter, what an AMI of yours boots, as ID=STREAM or ID=STREAM/arm64; may be repeated")
	flags.BoolVar(&with.hub, "hub", false, "play OSAC's operator, which gives each BareMetalInstance a host")
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 || *kubeconfig == "" {
			return errors.New("name the kubeconfig to write with --kubeconfig-out")
		}
		if len(with.images) > 0 && !with.karpenter {
			return errors.New("--ami needs --karpenter")
		}
		return nil
	}
	command.RunE = withinTimeout(nil, func(ctx context.Context, _ []string) error {
		var err error
		if options.Objects, err = readSeeds(ctx, seeds.Source); err != nil {
			return err
		}
		return a.serveFakeCluster(ctx, options, with, *kubeconfig)
	})
	return command
}

// readSeeds reads each path alone, since its objects share a namespace as those of Options.ObjectPaths do.
func readSeeds(ctx context.Context, all input.Source) (seeds []runtime.Object, err error) {
	paths := slices.Concat(all.Files, all.Kustomizations)
	for i := range paths {
		one := all
		if one.Files, one.Kustomizations = paths[i:i+1], nil; i >= len(all.Files) {
			one.Files, one.Kustomizations = nil, paths[i:i+1]
		}
		documents, faults, err := one.Read(ctx)
		if err != nil {
			return nil, err
		}
		if len(faults) > 0 {
			return nil, faults
		}
		var objects []*unstructured.Unstructured
		for _, document := range documents {
			objects, seeds = append(objects, document.Object), append(seeds, document.Object)
		}
		seed.ShareNamespace(objects)
	}
	return seeds, nil
}

// standIns are what runs beside the fake cluster.
type standIns struct {
	karpenter, hub bool
	images         map[string]string
}

func (s standIns) karpenterOptions() simulate.KarpenterOptions {
	options := simulate.KarpenterOptions{Images: map[string]simulate.Image{}}
	for id, boots := range s.images {
		stream, architecture, _ := strings.Cut(boots, "/")
		options.Images[id] = simulate.Image{Stream: stream, Architecture: architecture}
	}
	return options
}

func (a *app) serveFakeCluster(ctx context.Context, options fakecluster.Options, with standIns, kubeconfig string) error {
	if with.karpenter {
		options.CRDs, options.GarbageCollection = simulate.KarpenterCRDs(), true
		if !slices.ContainsFunc(options.Objects, isDefaultClass) {
			options.Objects = append(options.Objects, simulate.NodeClass(defaultClass, "rhel-9"))
		}
	}
	cluster, err := fakecluster.New(options)
	if err != nil {
		return err
	}
	defer cluster.Close()
	running, ctx := errgroup.WithContext(ctx)
	if with.karpenter {
		log.SetLogger(logr.Discard()) // or controller-runtime prints a stack trace that asks for one
		running.Go(func() error { return simulate.RunKarpenter(ctx, cluster.Config(), with.karpenterOptions()) })
	}
	if with.hub {
		hub, err := simulate.NewHub(cluster.Config(), simulate.HubOptions{})
		if err != nil {
			return err
		}
		running.Go(func() error { return hub.Run(ctx) })
	}
	running.Go(func() error {
		return loopback.Serve(ctx, cluster.Config().Transport, kubeconfig, func(address string) {
			a.notice("serving on %s; the kubeconfig is %s", address, kubeconfig)
		})
	})
	return running.Wait()
}

const defaultClass = "default"

func isDefaultClass(object runtime.Object) bool {
	given, ok := object.(*unstructured.Unstructured)
	return ok && given.GetKind() == marks.EC2Kind && given.GetName() == defaultClass
}
