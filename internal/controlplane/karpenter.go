package controlplane

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	kwokapis "sigs.k8s.io/karpenter/kwok/apis"
	karpenterapis "sigs.k8s.io/karpenter/pkg/apis"

	"github.com/ironpool-dev/ironpool/api/crds"
)

// The node class that StartKarpenter makes, and a machine type that it can launch.
const (
	NodeClassGroup = "karpenter.kwok.sh"
	NodeClassKind  = "KWOKNodeClass"
	NodeClassName  = "default"
	InstanceType   = "c-1x-amd64-linux"
)

// InstallKarpenterCRDs installs the CRDs of Karpenter and of its kwok provider.
func (p *Plane) InstallKarpenterCRDs(ctx context.Context) error {
	if err := crds.Install(ctx, p.Config, karpenterapis.CRDs...); err != nil {
		return err
	}
	return crds.Install(ctx, p.Config, kwokapis.CRDs...)
}

// StartKarpenter runs real Karpenter on simulated machines, the garbage collector and a stand-in
// kubelet. Install other CRDs first: the garbage collector looks for new ones only every 30 seconds.
func (p *Plane) StartKarpenter(ctx context.Context) error {
	if err := p.InstallKarpenterCRDs(ctx); err != nil {
		return err
	}
	client, err := dynamic.NewForConfig(p.Config)
	if err != nil {
		return err
	}
	resource := schema.GroupVersionResource{Group: NodeClassGroup, Version: "v1alpha1", Resource: "kwoknodeclasses"}
	class := &unstructured.Unstructured{}
	class.SetGroupVersionKind(resource.GroupVersion().WithKind(NodeClassKind))
	class.SetName(NodeClassName)
	if _, err := client.Resource(resource).Apply(ctx, NodeClassName, class, metav1.ApplyOptions{FieldManager: "controlplane"}); err != nil {
		return fmt.Errorf("apply the node class: %w", err)
	}

	// Each has the identity that it has on a cluster, since the admission policy tells them apart.
	_, collector, err := p.User("system:serviceaccount:kube-system:generic-garbage-collector", "system:masters")
	if err != nil {
		return err
	}
	if err := p.run("kube-controller-manager", nil, "--kubeconfig="+collector, "--controllers=garbagecollector",
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=400"); err != nil {
		return err
	}
	_, karpenter, err := p.User("system:serviceaccount:karpenter:karpenter", "system:masters")
	if err != nil {
		return err
	}
	if err := p.run("karpenter", []string{
		"KUBECONFIG=" + karpenter, "SYSTEM_NAMESPACE=default", "DISABLE_LEADER_ELECTION=true", "FEATURE_GATES=StaticCapacity=true",
	}); err != nil {
		return err
	}
	return p.startKubelet()
}
