package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/ironpool-dev/ironpool"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	machineconfigurationac "github.com/ironpool-dev/ironpool/applyconfiguration/machineconfiguration/v1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/informers/externalversions"
)

func tour(ctx context.Context, out io.Writer, config *rest.Config, document document, dryRun bool) error {
	cs, err := ironpool.NewForConfig(config)
	if err != nil {
		return err
	}
	options := metav1.ApplyOptions{FieldManager: "quickstart"}
	events := make(chan string, 3)
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	} else {
		stop, err := watch(ctx, cs, events)
		if err != nil {
			return err
		}
		defer stop()
	}

	fmt.Fprintln(out, "\nApplying a pool, an instance and the stream singleton.")
	pool, err := cs.KarpenterV1beta1().
		OpenshiftNodePools().
		Patch(ctx, document.name, types.ApplyPatchType, document.json, options.ToPatchOptions())
	if err != nil {
		return fmt.Errorf("apply OpenshiftNodePool %q: %w", document.name, explain(err))
	}
	instance, err := cs.OsacV1alpha1().BareMetalInstances("default").Apply(ctx, osacac.BareMetalInstance("database", "default").
		WithSpec(osacac.BareMetalInstanceSpec().WithHostType("fc430").WithTemplateID("osac.templates.bm_host_provisioning")), options)
	if err != nil {
		return explain(err)
	}
	stream, err := cs.MachineconfigurationV1().
		OSImageStreams().
		Apply(ctx, machineconfigurationac.OSImageStream(machineconfigurationv1.SingletonName).
			WithSpec(machineconfigurationac.OSImageStreamSpec().WithDefaultStream(karpenterv1beta1.StreamRHEL9)), options)
	if err != nil {
		return fmt.Errorf("apply OSImageStream: %w", explain(err))
	}

	if dryRun {
		fmt.Fprintln(out, "The server accepted all three and stored none, so there is no event or conflict to show.")
	} else if err := showEventsAndConflict(ctx, out, cs, pool.Name, events); err != nil {
		return err
	}

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nKIND\tNAME\tAS THE SERVER HAS IT")
	expireAfter, consolidateAfter := pool.Spec.Template.Spec.ExpireAfter, pool.Spec.Disruption.ConsolidateAfter
	fmt.Fprintf(table, "OpenshiftNodePool\t%s\texpireAfter=%s consolidateAfter=%s\n", pool.Name, expireAfter, consolidateAfter)
	fmt.Fprintf(table, "BareMetalInstance\t%s\thostType=%s\n", instance.Name, instance.Spec.HostType)
	fmt.Fprintf(table, "OSImageStream\t%s\tdefaultStream=%s\n", stream.Name, stream.Spec.DefaultStream)
	return table.Flush()
}

func explain(err error) error {
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w (does the cluster have the CRD?)", err)
	}
	return err
}

func watch(ctx context.Context, cs versioned.Interface, events chan<- string) (stop func(), err error) {
	factory := externalversions.NewSharedInformerFactory(cs, 0)
	if err := errors.Join(
		report(factory.Karpenter().V1beta1().OpenshiftNodePools().Informer(), "OpenshiftNodePool", events),
		report(factory.Osac().V1alpha1().BareMetalInstances().Informer(), "BareMetalInstance", events),
		report(factory.Machineconfiguration().V1().OSImageStreams().Informer(), "OSImageStream", events),
	); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	factory.StartWithContext(ctx)
	return func() { cancel(); factory.Shutdown() }, nil
}

func report(informer cache.SharedInformer, kind string, events chan<- string) error {
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { events <- kind + " " + object.(metav1.Object).GetName() },
	})
	return err
}

func showEventsAndConflict(ctx context.Context, out io.Writer, cs versioned.Interface, pool string, events <-chan string) error {
	for range cap(events) {
		select {
		case event := <-events:
			fmt.Fprintln(out, "  informer: added", event)
		case <-ctx.Done():
			return fmt.Errorf("wait for the informers: %w", ctx.Err())
		}
	}
	fmt.Fprintln(out, "\nA second manager tries to change the pool's node class.")
	rival := karpenterac.OpenshiftNodePool(pool).WithSpec(karpenterac.OpenshiftNodePoolSpec().
		WithTemplate(karpenterac.NodeClaimTemplate().WithSpec(karpenterac.NodeClaimTemplateSpec().
			WithNodeClassRef(karpenterac.NodeClassReference().WithName("the-rivals-class")))))
	_, err := cs.KarpenterV1beta1().OpenshiftNodePools().Apply(ctx, rival, metav1.ApplyOptions{FieldManager: "rival"})
	if !apierrors.IsConflict(err) {
		return errors.Join(errors.New("the second manager met no conflict"), err)
	}
	fmt.Fprintln(out, "  refused:", err)
	return nil
}
