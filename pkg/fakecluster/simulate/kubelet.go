package simulate

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// kubelets plays each machine's kubelet, and the controllers that look after its Node.
// It reads no label or annotation: a machine's OS was settled when it was launched.
type kubelets struct {
	client.Client
	cloud *provider
}

func registerKubelets(mgr manager.Manager, cloud *provider) error {
	reconciler := reconcile.AsReconciler(mgr.GetClient(), kubelets{mgr.GetClient(), cloud})
	return builder.ControllerManagedBy(mgr).Named("kubelet").For(&corev1.Node{}).Complete(reconciler)
}

// Reconcile writes by Update, whose resourceVersion keeps it from undoing Karpenter's edits of the taints.
func (k kubelets) Reconcile(ctx context.Context, node *corev1.Node) (reconcile.Result, error) {
	launched, simulated := k.cloud.machine(node.Spec.ProviderID)
	if !simulated || node.DeletionTimestamp != nil {
		return reconcile.Result{}, nil
	}
	isNotReady := func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeNotReady }
	err := k.Get(ctx, client.ObjectKey{Name: launched.claim}, &karpv1.NodeClaim{})
	switch {
	case apierrors.IsNotFound(err):
		// Karpenter leaves this to the cloud controller when it deletes a claim that has not registered yet.
		err = k.Delete(ctx, node)
	case err != nil:
	case node.Status.NodeInfo.OSImage == "":
		node.Status.NodeInfo.OSImage = launched.osImage
		node.Status.Conditions = []corev1.NodeCondition{{
			Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastTransitionTime: metav1.Now(),
		}}
		err = k.Status().Update(ctx, node)
	case slices.ContainsFunc(node.Spec.Taints, isNotReady):
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isNotReady)
		err = k.Update(ctx, node)
	}
	if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return reconcile.Result{RequeueAfter: time.Second}, nil
}
