// Command controller-runtime is an operator with a CRD of its own. Each Team gets a pool of nodes and one host.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/ironpool-dev/ironpool/api"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/pkg/operator"
)

const (
	fieldManager = "team-operator"
	// A pool is cluster-scoped, so a Team cannot own it. Two annotations lead back, and a finalizer cleans up.
	teamNamespace = "example.com/team-namespace"
	teamName      = "example.com/team-name"
	finalizer     = "example.com/pool"
)

type reconciler struct{ client.Client }

func (r reconciler) Reconcile(ctx context.Context, team *Team) (ctrl.Result, error) {
	if team.DeletionTimestamp != nil {
		return ctrl.Result{}, r.finalize(ctx, team)
	}
	// The finalizer comes first, or a crash could leave a pool that nothing deletes.
	if controllerutil.AddFinalizer(team, finalizer) {
		if err := r.Update(ctx, team); err != nil {
			return ctrl.Result{}, err
		}
	}
	if err := r.applyPool(ctx, team); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, r.applyHost(ctx, team)
}

// poolName has part of the UID, since Teams in two namespaces may share a name.
func poolName(team *Team) string { return fmt.Sprintf("%.40s-%.8s", team.Name, team.UID) }

// applyPool sends every field that this operator cares about, each time. What it leaves out is removed.
func (r reconciler) applyPool(ctx context.Context, team *Team) error {
	class := karpenterac.NodeClassReference().WithGroup("karpenter.k8s.aws").WithKind("EC2NodeClass").WithName("default")
	spec := karpenterac.OpenshiftNodePoolSpec().
		WithLimits(corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(team.Spec.CPUs, resource.DecimalSI)}).
		WithTemplate(karpenterac.NodeClaimTemplate().WithSpec(karpenterac.NodeClaimTemplateSpec().WithNodeClassRef(class)))
	pool := karpenterac.OpenshiftNodePool(poolName(team)).
		WithAnnotations(map[string]string{teamNamespace: team.Namespace, teamName: team.Name}).
		WithSpec(spec)
	return r.Apply(ctx, pool, client.FieldOwner(fieldManager), client.ForceOwnership)
}

// applyHost says nothing of the host that the hub allocates, and the manager's client keeps that.
func (r reconciler) applyHost(ctx context.Context, team *Team) error {
	owner := metav1ac.OwnerReference().
		WithAPIVersion(groupVersion.String()).WithKind("Team").WithName(team.Name).WithUID(team.UID).WithController(true)
	instance := osacac.BareMetalInstance(team.Name+"-database", team.Namespace).
		WithOwnerReferences(owner).
		WithSpec(osacac.BareMetalInstanceSpec().WithHostType(team.Spec.HostType).WithTemplateID("rhel"))
	return r.Apply(ctx, instance, client.FieldOwner(fieldManager), client.ForceOwnership)
}

// finalize keeps the Team until its pool, and so its nodes, are gone. The garbage collector takes the host.
func (r reconciler) finalize(ctx context.Context, team *Team) error {
	err := r.Delete(ctx, &karpenterv1beta1.OpenshiftNodePool{ObjectMeta: metav1.ObjectMeta{Name: poolName(team)}})
	if !apierrors.IsNotFound(err) {
		return err // once the pool is gone, its last event brings the Team back here
	}
	if controllerutil.RemoveFinalizer(team, finalizer) {
		return client.IgnoreNotFound(r.Update(ctx, team))
	}
	return nil
}

func teamOf(_ context.Context, pool client.Object) []ctrl.Request {
	key := client.ObjectKey{Namespace: pool.GetAnnotations()[teamNamespace], Name: pool.GetAnnotations()[teamName]}
	if key.Name == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: key}}
}

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(groupVersion, &Team{}, &TeamList{})
	metav1.AddToGroupVersion(scheme, groupVersion)
	utilruntime.Must(api.AddToScheme(scheme))
	return scheme
}

// setUp adds the controller to a manager.
func setUp(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).
		For(&Team{}).
		Owns(&osacv1alpha1.BareMetalInstance{}).
		Watches(&karpenterv1beta1.OpenshiftNodePool{}, handler.EnqueueRequestsFromMapFunc(teamOf)).
		Complete(reconcile.AsReconciler(manager.GetClient(), reconciler{manager.GetClient()}))
}

func main() {
	certificates := flag.String("webhook-cert-dir", "", "a folder with tls.crt and tls.key; without it the webhook is not served")
	flag.Parse() // controller-runtime defines -kubeconfig
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	manager, err := operator.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Scheme:        newScheme(),
		Metrics:       server.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(webhook.Options{CertDir: *certificates}),
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := setUp(manager); err != nil {
		log.Fatal(err)
	}
	if *certificates != "" {
		addWebhook(manager)
	}
	if err := manager.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}
