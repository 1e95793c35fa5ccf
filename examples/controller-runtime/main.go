// Command controller-runtime uses ironpool's types and apply builders from a controller-runtime
// manager. It labels every pool with its node class, so that pools can be selected by it.
package main

import (
	"context"
	"flag"
	"log"
	"log/slog"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ironpool-dev/ironpool/api"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
)

const label = "example.com/node-class"

type labeller struct{ client.Client }

func (l labeller) Reconcile(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool) (ctrl.Result, error) {
	class := pool.Spec.Template.Spec.NodeClassRef.Name
	if pool.Labels[label] == class {
		return ctrl.Result{}, nil
	}
	// The UID keeps the apply from making a deleted pool again.
	labelled := karpenterac.OpenshiftNodePool(pool.Name).WithUID(pool.UID).WithLabels(map[string]string{label: class})
	return ctrl.Result{}, l.Apply(ctx, labelled, client.FieldOwner("labeller"), client.ForceOwnership)
}

func run(ctx context.Context, config *rest.Config) error {
	scheme := runtime.NewScheme()
	if err := api.AddToScheme(scheme); err != nil {
		return err
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{Scheme: scheme, Metrics: server.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	reconciler := reconcile.AsReconciler(manager.GetClient(), labeller{manager.GetClient()})
	if err := ctrl.NewControllerManagedBy(manager).For(&karpenterv1beta1.OpenshiftNodePool{}).Complete(reconciler); err != nil {
		return err
	}
	return manager.Start(ctx)
}

func main() {
	flag.Parse() // controller-runtime defines -kubeconfig
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie()); err != nil {
		log.Fatal(err)
	}
}
