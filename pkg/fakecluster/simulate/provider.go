package simulate

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kwokv1alpha1 "sigs.k8s.io/karpenter/kwok/apis/v1alpha1"
	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"
	kwokoptions "sigs.k8s.io/karpenter/kwok/options"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/ironpool-dev/ironpool/internal/server/ec2"
)

// provider is Karpenter's kwok provider, which also serves EC2NodeClass as the AWS provider does.
type provider struct {
	*kwok.CloudProvider
	kube       client.Client
	server     client.Reader
	bootKWOK   func(*karpv1.NodeClaim) string
	noApprover bool
	images     images

	mu       sync.Mutex
	machines map[string]machine // by provider ID
}

// machine is what was launched.
type machine struct {
	claim   string
	osImage string
	// subnet is "" if the class selects none.
	subnet         string
	securityGroups sets.Set[string]
}

// These are made before any goroutine runs, since making them writes to a map of Karpenter's that every check of a label reads.
var instanceTypes, errInstanceTypes = kwok.ConstructInstanceTypes(kwokoptions.ToContext(context.Background(), &kwokoptions.Options{}))

func newProvider(ctx context.Context, kube client.Client, server client.Reader, options KarpenterOptions) (*provider, error) {
	if errInstanceTypes != nil {
		return nil, errInstanceTypes
	}
	if err := images(options.Images).check(); err != nil {
		return nil, err
	}
	p := &provider{
		CloudProvider: kwok.NewCloudProvider(ctx, kube, instanceTypes),
		kube:          kube,
		server:        server,
		bootKWOK:      options.BootKWOK,
		noApprover:    options.NoCertificateApprover,
		images:        options.Images,
		machines:      map[string]machine{},
	}
	if p.bootKWOK == nil {
		p.bootKWOK = func(*karpv1.NodeClaim) string { return OSImageRHEL9 }
	}
	return p, nil
}

func (p *provider) GetSupportedNodeClasses() []status.Object {
	return append(p.CloudProvider.GetSupportedNodeClasses(), ec2.NewObject())
}

func (p *provider) Create(ctx context.Context, claim *karpv1.NodeClaim) (*karpv1.NodeClaim, error) {
	if claim.Spec.NodeClassRef.GroupKind() == ec2.Kind.GroupKind() {
		return p.createEC2(ctx, claim)
	}
	launched, node, err := p.launch(ctx, claim)
	if err != nil {
		return nil, err
	}
	return launched, p.start(ctx, node, machine{claim: claim.Name, osImage: p.bootKWOK(claim)})
}

func (p *provider) createEC2(ctx context.Context, claim *karpv1.NodeClaim) (*karpv1.NodeClaim, error) {
	stored := ec2.NewObject()
	err := p.kube.Get(ctx, client.ObjectKey{Name: claim.Spec.NodeClassRef.Name}, stored)
	if apierrors.IsNotFound(err) {
		return nil, cloudprovider.NewInsufficientCapacityError(err)
	}
	if err != nil {
		return nil, err
	}
	class, err := stored.Typed()
	if err != nil {
		return nil, err
	}
	switch ready := stored.StatusConditions().Root(); {
	case ready.IsUnknown():
		return nil, errors.New("the class has not been resolved yet")
	case ready.IsFalse() || ready.ObservedGeneration != class.Generation:
		return nil, cloudprovider.NewNodeClassNotReadyError(errors.New("the class is not Ready for its current spec"))
	}
	hash, err := stored.Hash()
	if err != nil {
		return nil, err
	}
	launched, node, err := p.launch(ctx, claim)
	if err != nil {
		return nil, err
	}
	launched.Status.ImageID = firstFitting(class, launched)
	osImage, err := p.images.firstBoot(ctx, p.server, launched.Status.ImageID, class.Spec.UserData)
	if err != nil {
		return nil, err
	}
	maps.Copy(launched.Annotations, map[string]string{ec2.AnnotationHash: hash, ec2.AnnotationHashVersion: classHashVersion})
	if p.noApprover && poolOfStub(class.Spec.UserData) != "" {
		return launched, nil // Its kubelet has no certificate with which to create the Node.
	}
	started := machine{claim: claim.Name, osImage: osImage, securityGroups: idsOf(class.Status.SecurityGroups)}
	if len(class.Status.Subnets) > 0 {
		started.subnet = class.Status.Subnets[0].ID
	}
	return launched, p.start(ctx, node, started)
}

// launch lets kwok choose a machine, and returns the Node that kwok would have created.
func (p *provider) launch(ctx context.Context, claim *karpv1.NodeClaim) (*karpv1.NodeClaim, *corev1.Node, error) {
	pad := launchPad{Client: p.kube, isEC2: claim.Spec.NodeClassRef.GroupKind() == ec2.Kind.GroupKind(), node: make(chan *corev1.Node, 1)}
	launched, err := kwok.NewCloudProvider(ctx, pad, instanceTypes).Create(ctx, p.withInstanceTypes(claim))
	if err != nil {
		return nil, nil, err
	}
	select {
	case node := <-pad.node:
		return launched.DeepCopy(), node.DeepCopy(), nil
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

// withInstanceTypes lists the types that fit. kwok needs that, and Karpenter leaves it out for a static pool.
func (p *provider) withInstanceTypes(claim *karpv1.NodeClaim) *karpv1.NodeClaim {
	wanted := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	var fitting []string
	for _, instanceType := range instanceTypes {
		if instanceType.Requirements.Intersects(wanted) == nil && instanceType.Offerings.Available().HasCompatible(wanted) {
			fitting = append(fitting, instanceType.Name)
		}
	}
	claim = claim.DeepCopy()
	if len(fitting) > 0 {
		wanted.Add(scheduling.NewRequirement(corev1.LabelInstanceTypeStable, corev1.NodeSelectorOpIn, fitting...))
		claim.Spec.Requirements = wanted.NodeSelectorRequirements()
	}
	return claim
}

// start records the machine before its Node exists, so that the kubelet finds it.
func (p *provider) start(ctx context.Context, node *corev1.Node, started machine) error {
	p.mu.Lock()
	p.machines[node.Spec.ProviderID] = started
	p.mu.Unlock()
	return p.kube.Create(ctx, node)
}

func (p *provider) machine(providerID string) (machine, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	found, ok := p.machines[providerID]
	return found, ok
}

// launchPad is the client that kwok gets for one launch. It catches the Node, and answers for the
// KWOKNodeClass that a claim of an EC2NodeClass does not have.
type launchPad struct {
	client.Client
	isEC2 bool
	node  chan *corev1.Node
}

func (l launchPad) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if _, isClass := into.(*kwokv1alpha1.KWOKNodeClass); isClass && l.isEC2 {
		return nil
	}
	return l.Client.Get(ctx, key, into, options...)
}

func (l launchPad) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	l.node <- object.(*corev1.Node)
	return nil
}
