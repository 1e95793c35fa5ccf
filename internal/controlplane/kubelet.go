package controlplane

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

// What the stand-in kubelet reports as a node's OS: by its stream label, unless it has AnnotationOSImage.
const (
	OSImageRHEL9      = "Red Hat Enterprise Linux CoreOS 9.6.20250715-0 (Plow)"
	OSImageRHEL10     = "Red Hat Enterprise Linux CoreOS 10.2.20260724-0 (Coughlan)"
	AnnotationOSImage = "test.ironpool.dev/os-image"
)

// startKubelet plays the kubelet of every node: it reports the node Ready, with an OS.
func (p *Plane) startKubelet() error {
	client, err := kubernetes.NewForConfig(p.Config)
	if err != nil {
		return err
	}
	p.repeat(func(ctx context.Context) error { return bootAll(ctx, client.CoreV1().Nodes()) })
	return nil
}

func bootAll(ctx context.Context, nodes corev1client.NodeInterface) error {
	list, err := nodes.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var errs []error
	for i := range list.Items {
		errs = append(errs, boot(ctx, nodes, &list.Items[i]))
	}
	return errors.Join(errs...)
}

// boot writes by Update, whose resourceVersion keeps it from undoing Karpenter's edits of the taints.
func boot(ctx context.Context, nodes corev1client.NodeInterface, node *corev1.Node) (err error) {
	if node.Status.NodeInfo.OSImage == "" {
		node.Status.NodeInfo.OSImage = osImage(node)
		node.Status.Conditions = []corev1.NodeCondition{{
			Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastTransitionTime: metav1.Now(),
		}}
		if node, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	before := len(node.Spec.Taints)
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady })
	if len(node.Spec.Taints) < before {
		_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
	}
	return err
}

func osImage(node *corev1.Node) string {
	if image := node.Annotations[AnnotationOSImage]; image != "" {
		return image
	}
	if node.Labels[karpenterv1beta1.LabelOSStream] == karpenterv1beta1.StreamRHEL10 {
		return OSImageRHEL10
	}
	return OSImageRHEL9
}
