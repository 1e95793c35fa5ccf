package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// A user is a NodePool that a class or a ConfigMap may matter to. pool is nil unless the NodePool is one of ours.
// If the pool is among the planned objects, it is as it would be then.
type user struct {
	nodePool *karpv1.NodePool
	pool     *karpenterv1beta1.OpenshiftNodePool
}

// ec2Class returns the name of the NodePool's class, or "" if that is of another kind.
func (u user) ec2Class() string {
	if class := u.nodePool.Spec.Template.Spec.NodeClassRef; class.Kind == marks.EC2Kind {
		return class.Name
	}
	return ""
}

// isDerived says whether the NodePool's class was derived from the one that its pool names.
func (u user) isDerived() bool {
	return u.pool != nil && decision.DerivedStream(u.ec2Class(), u.pool.Spec.Template.Spec.NodeClassRef.Name) != ""
}

// getsNewTemplate says whether the controller would change the template for another reason than an edit of the pool.
func (p *planner) getsNewTemplate(ctx context.Context, u user) (bool, error) {
	if u.pool == nil {
		return false, nil
	}
	decided, err := p.decide(ctx, u.pool, u.nodePool)
	if err != nil || decided.Blocked != nil {
		return false, err
	}
	return decided.Why != decision.Edited && decided.Next.Hash() != u.nodePool.Hash(), nil
}

// class takes any setting that reaches a pool's class for one that replaces nodes. Only the provider knows which do not.
func (p *planner) class(ctx context.Context, entry *Entry) error {
	settings := entry.changed("spec")
	annotations := entry.changed("metadata.annotations." + karpenterv1beta1.GroupName)
	if entry.Action == ssa.Created {
		// A pool that has waited for this class goes on, and its nodes were launched from another.
		settings, annotations = []string{"spec"}, []string{"metadata.annotations"}
	}
	if len(settings)+len(annotations) == 0 {
		return nil
	}
	inherited := slices.DeleteFunc(slices.Clone(settings), func(field string) bool {
		return slices.Contains(decision.BootFields(), strings.TrimPrefix(field, "spec."))
	})
	return p.replaceUsers(entry, func(u user) ([]string, error) {
		var causes []string
		switch {
		case decision.DerivedStream(u.ec2Class(), entry.Name) != "":
			causes = slices.Clone(inherited)
		case u.ec2Class() == entry.Name:
			causes = slices.Clone(settings)
		default:
			return nil, nil
		}
		if u.isDerived() {
			// Only the controller can tell whether the other ConfigMap has other images.
			causes = append(causes, entry.changed("metadata.annotations."+karpenterv1beta1.AnnotationBootImages)...)
		}
		moves, err := p.getsNewTemplate(ctx, u)
		if moves {
			causes = append(causes, annotations...)
		}
		return causes, err
	})
}

// replaceRedecided is for an object that a blocked pool may have been waiting for.
func (p *planner) replaceRedecided(ctx context.Context, entry *Entry) error {
	causes := entry.changed("spec")
	if entry.Action == ssa.Created {
		causes = []string{"spec"}
	}
	if len(causes) == 0 {
		return nil
	}
	return p.replaceUsers(entry, func(u user) ([]string, error) {
		if changes, err := p.getsNewTemplate(ctx, u); !changes {
			return nil, err
		}
		return causes, nil
	})
}

// configMap is for the two kinds that the controller reads: a pool's config, and the boot images.
func (p *planner) configMap(ctx context.Context, entry *Entry) error {
	config, images := entry.changed("data.config", "binaryData.config"), entry.changed("data.stream", "data.releaseVersion")
	if entry.Action == ssa.Created {
		config, images = []string{"data"}, []string{"data"}
	}
	if entry.Name != decision.BootImagesName {
		images = nil
	}
	if len(config)+len(images) == 0 {
		return nil
	}
	found, err := p.settings()
	if err != nil {
		return err
	}
	isControllers := entry.Namespace == found.namespace
	return p.replaceUsers(entry, func(u user) ([]string, error) {
		if u.isDerived() && (isControllers || entry.Namespace == decision.BootImagesNamespace) {
			return images, nil
		}
		if u.pool == nil || !isControllers || !slices.Contains(u.pool.Spec.Config, karpenterv1beta1.ConfigMapReference{Name: entry.Name}) {
			return nil, nil
		}
		if changes, err := p.getsNewTemplate(ctx, u); !changes {
			return nil, err
		}
		return config, nil
	})
}

// replaceUsers adds the claims of every NodePool for which causes returns some fields.
func (p *planner) replaceUsers(entry *Entry, causes func(user) ([]string, error)) error {
	users, err := p.users()
	if err != nil {
		return err
	}
	detail, fields := Detail{Effect: ReplacesNodes}, sets.New[string]()
	var names []string
	for _, u := range users {
		because, err := causes(u)
		if err != nil {
			return err
		}
		if len(because) == 0 {
			continue
		}
		claims, err := p.claims()
		if err != nil {
			return err
		}
		for _, claim := range drift.Staying(claims[u.nodePool.Name]) {
			detail.NodeClaims = append(detail.NodeClaims, claim.Name)
		}
		fields.Insert(because...)
		names = append(names, u.nodePool.Name)
	}
	if detail.Count = len(detail.NodeClaims); detail.Count > 0 {
		detail.Fields = sets.List(fields)
		detail.Summary = fmt.Sprintf("may replace %d nodes, in %s", detail.Count, strings.Join(names, ", "))
		entry.add(detail)
	}
	return nil
}

func (p *planner) listUsers(ctx context.Context) (users []user, err error) {
	nodePools, err := orNil(p.karpenter.NodePools().List(ctx, metav1.ListOptions{}))
	if err != nil || nodePools == nil {
		return nil, err
	}
	pools, err := p.pools()
	if err != nil {
		return nil, err
	}
	byName := map[string]*karpenterv1beta1.OpenshiftNodePool{}
	for _, pool := range pools {
		byName[pool.Name] = &pool
		if planned := p.planned[objectKey{kind: poolKind, name: pool.Name}]; planned != nil && planned.GetUID() == pool.UID {
			if byName[pool.Name], err = convert.To[karpenterv1beta1.OpenshiftNodePool](planned); err != nil {
				return nil, err
			}
		}
	}
	for i := range nodePools.Items {
		u := user{nodePool: &nodePools.Items[i]}
		if pool := byName[u.nodePool.Name]; pool != nil && metav1.IsControlledBy(u.nodePool, pool) {
			u.pool = pool
		}
		users = append(users, u)
	}
	return users, nil
}
