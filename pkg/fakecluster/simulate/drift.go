package simulate

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/ironpool-dev/ironpool/internal/server/ec2"
)

// IsDrifted has the AWS provider's rules, in its order. Like that one, it looks at the class that the pool names now.
// The rule on capacity reservations never applies, since the simulated cloud has none.
func (p *provider) IsDrifted(ctx context.Context, claim *karpv1.NodeClaim) (cloudprovider.DriftReason, error) {
	if claim.Spec.NodeClassRef.GroupKind() != ec2.Kind.GroupKind() {
		return "", nil
	}
	pool, stored := &karpv1.NodePool{}, ec2.NewObject()
	err := p.kube.Get(ctx, client.ObjectKey{Name: claim.Labels[karpv1.NodePoolLabelKey]}, pool)
	if err == nil {
		err = p.kube.Get(ctx, client.ObjectKey{Name: pool.Spec.Template.Spec.NodeClassRef.Name}, stored)
	}
	if err != nil {
		return "", client.IgnoreNotFound(err)
	}
	class, err := stored.Typed()
	if err != nil {
		return "", err
	}

	sameVersion := class.Annotations[ec2.AnnotationHashVersion] == claim.Annotations[ec2.AnnotationHashVersion]
	launched, isKnown := p.machine(claim.Status.ProviderID)
	switch {
	case sameVersion && class.Annotations[ec2.AnnotationHash] != claim.Annotations[ec2.AnnotationHash]:
		return "NodeClassDrift", nil
	case len(class.Status.AMIs) == 0:
		return "", fmt.Errorf("EC2NodeClass %q has no image", class.Name)
	case claim.Status.ImageID != firstFitting(class, claim):
		return "AMIDrift", nil
	case isKnown && !launched.securityGroups.Equal(idsOf(class.Status.SecurityGroups)):
		return "SecurityGroupDrift", nil
	case launched.subnet != "" && !idsOf(class.Status.Subnets).Has(launched.subnet):
		return "SubnetDrift", nil
	}
	return "", nil
}

func firstFitting(class *ec2.EC2NodeClass, claim *karpv1.NodeClaim) string {
	labels := scheduling.NewLabelRequirements(claim.Labels)
	for _, ami := range class.Status.AMIs {
		if labels.IsCompatible(scheduling.NewNodeSelectorRequirements(ami.Requirements...)) {
			return ami.ID
		}
	}
	return ""
}

func idsOf(resources []ec2.Resource) sets.Set[string] {
	ids := sets.New[string]()
	for _, resource := range resources {
		ids.Insert(resource.ID)
	}
	return ids
}
