package controlplane

import (
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	karpenterapis "sigs.k8s.io/karpenter/pkg/apis"
)

// startCloud plays the cloud controller manager, which removes the Node of a machine that is gone.
// Karpenter leaves that to it when it deletes a surplus claim that has not registered yet.
func (p *Plane) startCloud() error {
	kube, err := kubernetes.NewForConfig(p.Config)
	if err != nil {
		return err
	}
	client, err := metadata.NewForConfig(p.Config)
	if err != nil {
		return err
	}
	claims := client.Resource(schema.GroupVersionResource{Group: karpenterapis.Group, Version: "v1", Resource: "nodeclaims"})
	p.repeat(func(ctx context.Context) error {
		// Nodes first, since each is younger than its claim.
		nodes, err := kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		machines, err := claims.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		var errs []error
		for _, node := range nodes.Items {
			name, simulated := strings.CutPrefix(node.Name, "kwok-")
			claimed := slices.ContainsFunc(machines.Items, func(claim metav1.PartialObjectMetadata) bool { return strings.HasPrefix(name, claim.Name+"-") })
			if simulated && !claimed && node.DeletionTimestamp == nil {
				errs = append(errs, kube.CoreV1().Nodes().Delete(ctx, node.Name, metav1.DeleteOptions{}))
			}
		}
		return errors.Join(errs...)
	})
	return nil
}
