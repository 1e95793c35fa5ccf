package plan

import (
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// A user is a NodePool that a class or a ConfigMap may matter to. pool is nil unless the NodePool is one of ours.
// pool and class are as they would be once the files are applied.
type user struct {
	nodePool *karpv1.NodePool
	pool     *karpenterv1beta1.OpenshiftNodePool
	// class is the one that the user's file names.
	class objectKey
	// isMoved says that the plan gives it another class.
	isMoved bool
}

func (u user) name() string { return "pool/" + u.nodePool.Name }

// ec2Class returns the name of the class that Karpenter reads now, or "" if that is of another kind.
func (u user) ec2Class() string {
	if class := u.nodePool.Spec.Template.Spec.NodeClassRef; class.Kind == marks.EC2Kind {
		return class.Name
	}
	return ""
}

// isDerived says whether the NodePool's class was derived from the one that its pool names.
func (u user) isDerived() bool {
	return u.pool != nil && decision.DerivedStream(u.ec2Class(), u.class.name) != ""
}

// listUsers leaves out those that the plan deletes.
func (p *planner) listUsers(context.Context) (users []user, err error) {
	nodePools, err := p.nodePools()
	if err != nil || len(nodePools) == 0 {
		return nil, err
	}
	pools, err := p.pools()
	if err != nil {
		return nil, err
	}
	byName := map[string]*karpenterv1beta1.OpenshiftNodePool{}
	for _, pool := range pools {
		byName[pool.Name] = &pool
	}
	for _, name := range slices.Sorted(maps.Keys(nodePools)) {
		u, key := user{nodePool: nodePools[name]}, objectKey{kind: nodePoolKind, name: name}
		class := u.nodePool.Spec.Template.Spec.NodeClassRef
		u.class = objectKey{kind: class.GroupKind(), name: class.Name}
		if pool := byName[name]; pool != nil && metav1.IsControlledBy(u.nodePool, pool) {
			u.pool, u.class, key.kind = pool, classOf(pool), poolKind
		}
		planned := p.planned[key]
		if planned != nil && planned.Action == Deleted && (u.pool == nil || !decision.Releases(u.pool)) {
			continue
		}
		if planned != nil && planned.applied != nil {
			// A NodePool names its class where a pool does.
			next, err := convert.To[karpenterv1beta1.OpenshiftNodePool](planned.applied)
			if err != nil {
				return nil, err
			}
			u.isMoved, u.class = u.class != classOf(next), classOf(next)
			if u.pool != nil {
				u.pool = next
			}
		}
		users = append(users, u)
	}
	return users, nil
}

func classOf(pool *karpenterv1beta1.OpenshiftNodePool) objectKey {
	class := pool.Spec.Template.Spec.NodeClassRef
	return objectKey{kind: schema.GroupKind{Group: class.Group, Kind: class.Kind}, name: class.Name}
}

// isSameClass takes one of HyperShift's classes and the provider's that is rendered from it for the same.
func isSameClass(a, b objectKey) bool {
	return a.name == b.name && marks.KarpentersClass(a.kind) == marks.KarpentersClass(b.kind)
}

// usersOfClass also returns a pool that names another class, but whose NodePool has not followed, as when the pool is invalid.
func (p *planner) usersOfClass(class objectKey) (found []user, err error) {
	users, err := p.users()
	for _, u := range users {
		live := u.nodePool.Spec.Template.Spec.NodeClassRef
		isStillOnIt := isSameClass(objectKey{kind: live.GroupKind(), name: live.Name}, class) ||
			(u.pool != nil && class.kind == classKind && decision.DerivedStream(u.ec2Class(), class.name) != "")
		if isSameClass(u.class, class) {
			found = append(found, u)
		} else if isStillOnIt && !u.isMoved {
			u.class = class
			found = append(found, u)
		}
	}
	return found, err
}

// usersOfConfigMap returns the pools that name it as their config, or whose derived classes get their images from it.
// A key with no namespace stands for any.
func (p *planner) usersOfConfigMap(key objectKey) ([]user, error) {
	users, err := p.users()
	named := karpenterv1beta1.ConfigMapReference{Name: key.name}
	users = slices.DeleteFunc(slices.Clone(users), func(u user) bool {
		return u.pool == nil || (!slices.Contains(u.pool.Spec.Config, named) && (key.name != decision.BootImagesName || !u.isDerived()))
	})
	if err != nil || len(users) == 0 || key.namespace == metav1.NamespaceAll || (key.name == decision.BootImagesName && key.namespace == decision.BootImagesNamespace) {
		return users, err
	}
	found, err := p.settings()
	if key.namespace != found.namespace {
		return nil, err
	}
	return users, err
}

// dependentsOf returns what needs a class, a ConfigMap or a Secret, as pool/NAME or order/NAME.
func (p *planner) dependentsOf(ctx context.Context, key objectKey) (names []string, err error) {
	var users []user
	switch {
	case key.kind == configMapKind:
		users, err = p.usersOfConfigMap(key)
	case isStub(key):
		users, err = p.users()
		users = slices.DeleteFunc(slices.Clone(users), func(u user) bool { return !u.isDerived() })
	case key.kind == secretKind:
		ofData, ofHub, err := p.ordersNaming(ctx, key)
		return slices.Concat(ofData, ofHub), err
	default:
		users, err = p.usersOfClass(key)
	}
	for _, u := range users {
		names = append(names, u.name())
	}
	return names, err
}

// isStub says whether an object is the Secret with a MachineConfigPool's Ignition stub.
func isStub(key objectKey) bool {
	return key.kind == secretKind && key.namespace == decision.UserDataNamespace && strings.HasSuffix(key.name, "-user-data-managed")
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
