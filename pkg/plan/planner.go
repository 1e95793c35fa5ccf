package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool"
	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// step is one object on its way from what is stored to what its file says.
type step struct {
	Entry
	// file is nil for an object that the input lacks, and former for one that the base lacks.
	file, former *unstructured.Unstructured
	isAsInBase   bool
	// stored is nil for a new object, and applied for one that is refused or deleted.
	stored, applied *unstructured.Unstructured
	// choice is set if the object's tool deletes it and creates it again.
	choice gitops.Choice
	// unread says why the stored object is not known, if it is not.
	unread error
	// isKept says that the object has left the files, and that its tool leaves it on the cluster.
	isKept bool
}

func (s *step) key() objectKey { return keyOf(cmp.Or(s.file, s.stored, s.former)) }

// isNew says that all of the object counts as changed.
func (s *step) isNew() bool { return s.Action == ssa.Created || s.Action == Unread }

// causes returns the changed fields below some prefixes, or for a new object the prefixes.
func (s *step) causes(prefixes ...string) []string {
	if s.isNew() {
		return prefixes
	}
	return s.changed(prefixes...)
}

// planner makes one plan against a cluster.
type planner struct {
	applier   *ssa.Client
	cs        versioned.Interface
	kube      *kubernetes.Clientset
	dynamic   dynamic.Interface
	karpenter karpenter.Interface
	in        admitted
	options   Options
	replica   *replica
	// planned has a step for each object of the input, and each that is deleted.
	planned map[objectKey]*step
	served  map[schema.GroupVersionKind]*metav1.APIResource
	// looked, releases and orders keep what has been read already.
	looked   map[objectKey]*unstructured.Unstructured
	releases map[gitops.Tracker][]*unstructured.Unstructured
	orders   map[string][]fulfillmentv1alpha1.Order

	// These are read once, and only if an object needs them.
	resources func() ([]*metav1.APIResourceList, error)
	settings  func() (settings, error)
	users     func() ([]user, error)
	nodePools func() (map[string]*karpv1.NodePool, error)
	claims    func() (map[string][]*karpv1.NodeClaim, error)
	nodes     func() (map[string][]*corev1.Node, error)
	tracked   func() (map[gitops.Tracker][]*unstructured.Unstructured, error)
	pools     func() ([]karpenterv1beta1.OpenshiftNodePool, error)
}

func newPlanner(ctx context.Context, config *rest.Config, in admitted, options Options) (*planner, error) {
	p := &planner{
		in:       in,
		options:  options,
		planned:  map[objectKey]*step{},
		served:   map[schema.GroupVersionKind]*metav1.APIResource{},
		looked:   map[objectKey]*unstructured.Unstructured{},
		releases: map[gitops.Tracker][]*unstructured.Unstructured{},
		orders:   map[string][]fulfillmentv1alpha1.Order{},
	}
	// Requests go one at a time, so client-go's limit of 5 a second would only add delay.
	config = rest.CopyConfig(config)
	config.QPS = cmp.Or(config.QPS, -1)
	var errs [5]error
	p.applier, errs[0] = ssa.NewForConfig(config)
	p.cs, errs[1] = ironpool.NewForConfig(config, ironpool.SkipManagedFields())
	p.kube, errs[2] = kubernetes.NewForConfig(config)
	p.dynamic, errs[3] = dynamic.NewForConfig(config)
	p.karpenter, errs[4] = karpenter.NewForConfig(config, ironpool.SkipManagedFields())
	p.replica = &replica{cluster: p.dynamic, schemas: map[schema.GroupResource]error{}}
	p.resources = once(ctx, p.discover)
	p.settings = once(ctx, p.findSettings)
	p.users = once(ctx, p.listUsers)
	p.nodePools = once(ctx, p.listNodePools)
	p.tracked = once(ctx, p.listTracked)
	p.pools = once(ctx, p.listPools)
	p.claims = once(ctx, p.listClaims)
	p.nodes = once(ctx, p.listNodes)
	return p, errors.Join(errs[:]...)
}

func once[T any](ctx context.Context, read func(context.Context) (T, error)) func() (T, error) {
	return sync.OnceValues(func() (T, error) { return read(ctx) })
}

// compareWithCluster returns the steps with their effects. What goes wrong with one object is in its entry, and the rest go on.
func compareWithCluster(ctx context.Context, config *rest.Config, in admitted, options Options) ([]*step, error) {
	p, err := newPlanner(ctx, config, in, options)
	if err != nil {
		return nil, err
	}
	// An object's effects may depend on a later one, so all are tried before any is judged.
	steps, err := p.tryAll(ctx)
	if err != nil {
		return nil, err
	}
	markRecreated(steps)
	for _, s := range steps {
		s.fail(p.judge(ctx, s))
		s.NotJudged = s.NotJudged && !s.isAsInBase
	}
	elsewhere, err := p.doubtNamespaces(ctx, steps)
	steps = append(steps, elsewhere...)
	if !options.ByIronpool {
		steps = append(steps, p.doubtSyncers(ctx, steps)...)
	}
	return steps, errors.Join(err, ctx.Err())
}

// tryAll returns a step for each object, in their order, and then one for each that the input has lost.
func (p *planner) tryAll(ctx context.Context) ([]*step, error) {
	defer func() { p.replica.server.Close() }()
	steps := p.in.newSteps()
	for _, s := range steps {
		if err := p.try(ctx, s); err != nil {
			return nil, fmt.Errorf("read %s: %w", s.Object(), err)
		}
		p.planned[s.key()] = s
	}
	deleted, err := p.findDeleted(ctx)
	if err != nil || p.in.base.IsWhole || p.options.ByIronpool || p.in.mayHideObjects() {
		return append(steps, deleted...), err
	}
	absent, err := p.findAbsent(steps)
	return slices.Concat(steps, deleted, absent), err
}

// markRecreated spares an object that is recreated in each sync only if nothing changes, since then there is no sync.
func markRecreated(steps []*step) {
	isSynced := slices.ContainsFunc(steps, func(s *step) bool { return s.Action != ssa.Unchanged })
	for _, s := range steps {
		if s.choice.Verb != gitops.Patch && (isSynced || s.choice.Verb == gitops.RunAsHook) {
			s.Action = Recreated
		}
	}
}

// judge adds an object's effects to its entry.
func (p *planner) judge(ctx context.Context, s *step) error {
	kind := s.key().kind
	if s.Action == Deleted && !s.isKept {
		return p.judgeDeletion(ctx, &s.Entry, s.stored, "deleted")
	}
	// Nothing is lost with a ConfigMap or a Secret that comes back at once.
	if s.Action == Recreated && kind != configMapKind && kind != secretKind {
		if err := p.judgeDeletion(ctx, &s.Entry, s.stored, "metadata.annotations."+s.choice.Cause); err != nil || s.Disrupts() {
			return err
		}
	}
	if s.applied == nil {
		return nil
	}
	switch kind {
	case poolKind:
		return p.pool(ctx, s)
	case nodePoolKind:
		return p.nodePool(ctx, s)
	}
	// A pool is judged even if its file is unchanged, but any other object only if it changes.
	if !s.isNew() && len(s.Changes) == 0 {
		return nil
	}
	switch kind {
	case instanceKind:
		return judgeInstance(s, false)
	case hostPoolKind:
		return p.hostPool(ctx, s)
	case classKind, hostedClassKind:
		return p.class(ctx, s)
	case configMapKind:
		return p.configMap(ctx, s)
	case secretKind:
		return p.secret(ctx, s)
	case orderKind:
		return judgeOrder(s, false)
	case streamsKind:
		return p.streams(ctx, &s.Entry, s.applied)
	case configPoolKind:
		s.NotJudged = true
		return p.replaceRedecided(ctx, s)
	}
	if input.IsClass(kind) {
		users, err := p.usersOfClass(s.key())
		s.NotJudged = s.NotJudged || (len(users) > 0 && len(s.causes("spec")) > 0)
		return err
	}
	// A CRD that the cluster lacks has no objects yet.
	s.NotJudged = s.NotJudged || (input.MayReachMachines(s.applied) && (kind != definitionKind || s.Action != ssa.Created))
	return nil
}

// orNil takes a missing object for none.
func orNil[T any](object *T, err error) (*T, error) {
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}
