package status

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
)

// ec2Class is the part of an EC2NodeClass that shows how far the provider has come with it.
type ec2Class struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		AMIs       []image            `json:"amis"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

type image struct {
	ID string `json:"id"`
}

// The annotations by which the AWS provider compares a claim with its class.
const (
	classHash        = marks.EC2Group + "/ec2nodeclass-hash"
	classHashVersion = marks.EC2Group + "/ec2nodeclass-hash-version"
)

// classLag says what of a class's last edit has yet to reach a pool, or returns "". For a while after
// such an edit, the pool's status and its claims still say that all is current.
func (c *Client) classLag(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, nodePool *karpv1.NodePool, claims []karpv1.NodeClaim) (string, error) {
	if nodePool.Spec.Template.Spec.NodeClassRef.Kind != marks.EC2Kind {
		return "", nil
	}
	classes := c.dynamic.Resource(decision.Classes)
	stored, err := classes.Get(ctx, decision.ClassOfNodePool(nodePool), metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	if lag, err := c.writtenClassLag(ctx, pool.Spec.Template.Spec.NodeClassRef, stored); lag != "" || err != nil {
		return lag, err
	}

	class, err := convert.To[ec2Class](stored)
	if err != nil {
		return "", err
	}
	if ready := meta.FindStatusCondition(class.Status.Conditions, "Ready"); ready != nil && ready.ObservedGeneration != class.Generation {
		return fmt.Sprintf("the provider has not seen the last edit of class %q yet", class.Name), nil
	}
	for _, claim := range claims {
		isComparable := claim.Annotations[classHash] != "" && claim.Annotations[classHashVersion] == class.Annotations[classHashVersion]
		hasOtherSettings := isComparable && claim.Annotations[classHash] != class.Annotations[classHash]
		hasOtherImage := claim.Status.ImageID != "" && len(class.Status.AMIs) > 0 &&
			!slices.Contains(class.Status.AMIs, image{ID: claim.Status.ImageID})
		if hasOtherSettings || hasOtherImage {
			return fmt.Sprintf("NodeClaim %s is from before the last edit of class %q", claim.Name, class.Name), nil
		}
	}
	return "", nil
}

// writtenClassLag is for a pool that names another class than Karpenter reads: a base, or one of HyperShift's.
func (c *Client) writtenClassLag(ctx context.Context, written karpenterv1beta1.NodeClassReference, read *unstructured.Unstructured) (string, error) {
	lag := fmt.Sprintf("the last edit of %s %q has not reached the class that Karpenter reads yet", written.Kind, written.Name)
	if written.Kind == karpenterv1beta1.KindOpenshiftEC2NodeClass {
		class, err := c.cs.KarpenterV1().OpenshiftEC2NodeClasses().Get(ctx, written.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || (err == nil && (len(class.Status.Conditions) == 0 || nodepool.IsClassReady(class))) {
			return "", nil // With no status, HyperShift is not at work here.
		}
		return lag, err
	}
	if decision.BaseOf(read) == "" {
		return "", nil
	}
	base, err := c.dynamic.Resource(decision.Classes).Get(ctx, decision.BaseOf(read), metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	following, err := decision.WithSettingsOf(base, read)
	if err != nil || equality.Semantic.DeepEqual(following.Object["spec"], read.Object["spec"]) {
		return "", err
	}
	return lag, nil
}
