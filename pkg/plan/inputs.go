package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/marks"
	"github.com/ironpool-dev/ironpool/internal/rendering"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

const configPoolsField = "metadata.annotations." + karpenterv1beta1.AnnotationMachineConfigPools

// A user is a NodePool that a class or a ConfigMap may matter to. pool is nil unless the NodePool is one of ours.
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

func (u user) askedStream() string {
	if u.pool == nil {
		return ""
	}
	return u.pool.Spec.OSImageStream.Name
}

func (u user) asksForAnotherStream() bool {
	return u.askedStream() != "" && u.askedStream() != u.pool.Status.OSImageStream.Name
}

// class takes any change that reaches a pool's class for one that replaces nodes. Only the provider knows which do not.
func (p *planner) class(entry *Entry) error {
	settings := entry.changed("spec")
	oldPools, newPools, err := entry.changedText(configPoolsField)
	if err != nil || (len(settings) == 0 && oldPools == newPools) {
		return err
	}
	inherited := slices.DeleteFunc(slices.Clone(settings), func(field string) bool {
		return slices.Contains(rendering.BootFields(), strings.TrimPrefix(field, "spec."))
	})
	return p.replaceUsers(entry, func(u user) []string {
		stream := rendering.DerivedStream(u.ec2Class(), entry.Name)
		switch {
		case stream != "" && movesConfigPool(oldPools, newPools, cmp.Or(u.askedStream(), stream)):
			return append(slices.Clone(inherited), configPoolsField)
		case stream != "":
			return inherited
		case u.ec2Class() != entry.Name:
			return nil
		case newPools != "" && u.asksForAnotherStream(): // which the class can give from now on
			return append(slices.Clone(settings), configPoolsField)
		}
		return settings
	})
}

// movesConfigPool says whether the pools on a stream's derived class get another.
func movesConfigPool(oldList, newList, stream string) bool {
	if oldList != "" && newList == "" {
		return true // back to the base itself
	}
	before, _ := rendering.MachineConfigPoolFor(oldList, stream) // "" if there is none
	after, _ := rendering.MachineConfigPoolFor(newList, stream)
	return after != "" && after != before // with none, they stay as they are
}

// changedText returns the values of a string field, or two empty ones if it does not change.
func (e *Entry) changedText(field string) (before, after string, err error) {
	for _, change := range e.Changes {
		if change.Field == field && change.Old != nil {
			err = json.Unmarshal(change.Old, &before)
		}
		if change.Field == field && change.New != nil && err == nil {
			err = json.Unmarshal(change.New, &after)
		}
	}
	return before, after, err
}

// configMap is for the two kinds that the controller reads: a pool's config, and the boot images.
func (p *planner) configMap(entry *Entry, namespace string) error {
	config, images := entry.changed("data.config", "binaryData.config"), entry.changed("data.stream", "data.releaseVersion")
	if entry.Action == ssa.Created {
		config, images = []string{"data"}, []string{"data"}
	}
	if entry.Name != rendering.BootImagesName {
		images = nil
	}
	if len(config)+len(images) == 0 {
		return nil
	}
	found, err := p.settings()
	if err != nil {
		return err
	}
	return p.replaceUsers(entry, func(u user) []string {
		switch {
		case u.pool == nil:
			return nil
		case rendering.DerivedStream(u.ec2Class(), u.pool.Spec.Template.Spec.NodeClassRef.Name) != "":
			if namespace == found.namespace || namespace == rendering.BootImagesNamespace {
				return images
			}
		case namespace == found.namespace && u.ec2Class() == "": // nothing delivers a config to the nodes of an EC2 class
			if slices.Contains(u.pool.Spec.Config, karpenterv1beta1.ConfigMapReference{Name: entry.Name}) {
				return config
			}
		}
		return nil
	})
}

// replaceUsers adds the claims of every NodePool for which causes returns some fields.
func (p *planner) replaceUsers(entry *Entry, causes func(user) []string) error {
	users, err := p.users()
	if err != nil {
		return err
	}
	detail, fields := Detail{Effect: ReplacesNodes}, sets.New[string]()
	var names []string
	for _, u := range users {
		because := causes(u)
		if len(because) == 0 {
			continue
		}
		claims, err := p.claims()
		if err != nil {
			return err
		}
		for _, claim := range claims[u.nodePool.Name] {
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
	pools, err := orNil(p.cs.KarpenterV1beta1().OpenshiftNodePools().List(ctx, metav1.ListOptions{}))
	if err != nil {
		return nil, err
	}
	byName := map[string]*karpenterv1beta1.OpenshiftNodePool{}
	if pools != nil {
		for i := range pools.Items {
			byName[pools.Items[i].Name] = &pools.Items[i]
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
