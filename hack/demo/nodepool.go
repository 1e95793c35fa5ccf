package main

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	karpenterclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/rollout"
)

const (
	poolName  = "workers"
	className = "rhcos"
)

type poolDemo struct {
	*stage
	pools   karpenterclient.OpenshiftNodePoolInterface
	clients rollout.Clients
}

func nodePoolDemo(ctx context.Context, s *stage) error {
	s.step("Starting a control plane, real Karpenter on simulated machines, and the node pool controller.")
	s.step("These machines need no approval. On OpenShift, those of a derived class join only if you approve their certificates.")
	plane, err := s.plane(ctx)
	if err != nil {
		return err
	}
	if err := crds.Install(ctx, plane.Config); err != nil {
		return err
	}
	if err := plane.BecomeOpenShift(ctx); err != nil {
		return err
	}
	if err := plane.StartKarpenter(ctx, simulate.KarpenterOptions{}); err != nil {
		return err
	}
	if err := plane.Apply(ctx, controlplane.BaseClass(className)); err != nil {
		return err
	}
	if err := plane.ApplyFile(ctx, "examples/nodepool/derived-classes.yaml"); err != nil {
		return err
	}
	if err := runExample(ctx, plane, "nodepool", "--region", controlplane.Region); err != nil {
		return err
	}
	kc, err := karpenter.NewForConfig(plane.Config)
	if err != nil {
		return err
	}
	d := poolDemo{s, versioned.NewForConfigOrDie(plane.Config).KarpenterV1beta1().OpenshiftNodePools(),
		rollout.Clients{Karpenter: kc, Core: kubernetes.NewForConfigOrDie(plane.Config).CoreV1()}}
	for _, scene := range []func(context.Context) error{d.create, d.editDirectly, d.moveToRHEL10, d.delete} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d poolDemo) create(ctx context.Context) error {
	d.step("Creating a pool of two rhel-9 nodes.")
	pool := controlplane.EC2Pool(poolName, className, 2)
	pool.Spec.OSImageStream.Name = karpenterv1beta1.StreamRHEL9
	if _, err := d.pools.Create(ctx, pool, metav1.CreateOptions{}); err != nil {
		return err
	}
	return d.follow(ctx, func() (string, bool, error) {
		pool, err := d.pools.Get(ctx, poolName, metav1.GetOptions{})
		if err != nil {
			return "", false, err
		}
		ready, nodes, stream := nodepool.IsReady(pool), ptr.Deref(pool.Status.Nodes, 0), pool.Status.OSImageStream.Name
		inEffect := meta.IsStatusConditionTrue(pool.Status.Conditions, karpenterv1beta1.ConditionMachineConfigInEffect)
		return fmt.Sprintf("ready=%t nodes=%d stream=%s", ready, nodes, stream), ready && nodes == 2 && inEffect, nil
	})
}

func (d poolDemo) editDirectly(ctx context.Context) error {
	d.step("Trying to edit its Karpenter NodePool directly.")
	return d.follow(ctx, func() (string, bool, error) {
		_, err := d.clients.Karpenter.NodePools().Patch(ctx, poolName, types.MergePatchType, []byte(`{"spec":{"replicas":9}}`),
			metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		if apierrors.IsForbidden(err) {
			return "refused: " + err.Error(), true, nil
		}
		return "the server has not loaded the policy yet", false, err
	})
}

func (d poolDemo) moveToRHEL10(ctx context.Context) error {
	d.step("Moving the pool to rhel-10. A simulated machine sees only its image and its user data.")
	snapshot, err := rollout.Record(ctx, d.clients, poolName)
	if err != nil {
		return err
	}
	launchedBefore, err := d.launchedFrom(ctx)
	if err != nil {
		return err
	}
	toRHEL10 := []byte(`{"spec":{"osImageStream":{"name":"rhel-10"}}}`)
	if _, err := d.pools.Patch(ctx, poolName, types.MergePatchType, toRHEL10, metav1.PatchOptions{}); err != nil {
		return err
	}
	report, err := rollout.Wait(ctx,
		d.clients,
		snapshot,
		rollout.Options{RequireNewer: true, Progress: func(p rollout.Progress) { d.say("%s", p) }},
	)
	if err != nil {
		return err
	}
	launchedAfter, err := d.launchedFrom(ctx)
	if err != nil {
		return err
	}
	d.say("before: %s, %s", report.Before[0].OSImage, launchedBefore)
	d.say("after:  %s, %s", report.After[0].OSImage, launchedAfter)
	return nil
}

// launchedFrom names the image and the derived class of one of the pool's machines.
func (d poolDemo) launchedFrom(ctx context.Context) (string, error) {
	claims, err := d.clients.Karpenter.NodeClaims().List(ctx, metav1.ListOptions{})
	if err != nil || len(claims.Items) == 0 {
		return "", errors.Join(errors.New("found no NodeClaim"), err)
	}
	claim := claims.Items[0]
	return fmt.Sprintf("from %s of the class %s", claim.Status.ImageID, claim.Spec.NodeClassRef.Name), nil
}

func (d poolDemo) delete(ctx context.Context) error {
	d.step("Deleting the pool.")
	if err := d.pools.Delete(ctx, poolName, metav1.DeleteOptions{}); err != nil {
		return err
	}
	return d.follow(ctx, func() (string, bool, error) {
		_, err := d.pools.Get(ctx, poolName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return "the pool and its nodes are gone", true, nil
		}
		claims, listErr := d.clients.Karpenter.NodeClaims().List(ctx, metav1.ListOptions{})
		if err := errors.Join(err, listErr); err != nil {
			return "", false, err
		}
		return fmt.Sprintf("machines left: %d", len(claims.Items)), false, nil
	})
}
