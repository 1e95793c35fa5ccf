package simulate

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	operatorcontroller "github.com/awslabs/operatorpkg/controller"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	kwokapis "sigs.k8s.io/karpenter/kwok/apis"
	kwokoptions "sigs.k8s.io/karpenter/kwok/options"
	karpapis "sigs.k8s.io/karpenter/pkg/apis"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/nodeoverlay"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	karpoptions "sigs.k8s.io/karpenter/pkg/operator/options"

	"github.com/ironpool-dev/ironpool/internal/server/ec2"
)

// KarpenterOptions tune RunKarpenter. The zero value works.
type KarpenterOptions struct {
	// NoStaticCapacity turns off the feature gate that pools with replicas need, as HyperShift does.
	NoStaticCapacity bool
	// BootKWOK plays the controller of KWOKNodeClasses, which have no image: it returns the OS that a
	// claim's machine reports. By default that is OSImageRHEL9.
	BootKWOK func(*karpv1.NodeClaim) string
	// NoCertificateApprover makes the machines that boot from a MachineConfigPool's stub launch and never register,
	// as on a real OpenShift, which approves no certificate of a node that has no Machine. By default none is needed.
	NoCertificateApprover bool
	// Images are your own AMIs, by ID, so that your classes boot as they are. The IDs from AMI need no entry.
	Images map[string]Image
	// PollPeriod is how often Karpenter looks for nodes to replace. The default, and the most, is its own 10 seconds.
	PollPeriod time.Duration
}

// KarpenterCRDs returns the CRDs that RunKarpenter needs: Karpenter's, KWOKNodeClass and a small EC2NodeClass.
func KarpenterCRDs() []*apiextensionsv1.CustomResourceDefinition {
	definitions := []*apiextensionsv1.CustomResourceDefinition{ec2.CRD()}
	for _, crd := range slices.Concat(karpapis.CRDs, kwokapis.CRDs) {
		definitions = append(definitions, crd.DeepCopy())
	}
	return definitions
}

// RunKarpenter runs Karpenter's controllers on simulated machines until ctx ends. It also renders each
// OpenshiftEC2NodeClass, as HyperShift does. It opens no port, and logs to the logger of ctx if there is one.
//
// A pool may name an OpenshiftEC2NodeClass, which is rendered as HyperShift does and boots RHEL 9, or RHEL 10 with a version from 5.0 on.
// An EC2NodeClass of your own needs AMIs by ID. A node drifts by its class's settings, image, security groups and subnet.
// Each selector by tags finds a subnet or a group of its own, so changing one drifts the nodes.
func RunKarpenter(ctx context.Context, restConfig *rest.Config, options KarpenterOptions) error {
	ctx = withKarpenterOptions(logr.NewContext(ctx, logr.FromContextOrDiscard(ctx)), options)
	mgr, err := newManager(ctx, restConfig, options)
	if err != nil {
		return fmt.Errorf("start Karpenter: %w", err)
	}
	return mgr.Start(ctx)
}

func newManager(ctx context.Context, restConfig *rest.Config, options KarpenterOptions) (manager.Manager, error) {
	mgr, err := manager.New(restConfig, manager.Options{
		Logger:      logr.FromContextOrDiscard(ctx),
		Cache:       cache.Options{DefaultTransform: asClass},
		Metrics:     metricsserver.Options{BindAddress: "0"},
		BaseContext: func() context.Context { return context.WithoutCancel(ctx) },
		Controller:  config.Controller{SkipNameValidation: new(true)}, // a process may run several
	})
	if err != nil {
		return nil, err
	}
	// The first controller to ask for an informer chooses the type that it accepts from the server. If Karpenter's
	// came first, with an ec2.Object, the informer would drop every event and no controller would ever start.
	if _, err := mgr.GetCache().GetInformer(ctx, &ec2.NewObject().Unstructured); err != nil {
		return nil, err
	}
	return mgr, register(ctx, mgr, options)
}

// asClass gives Karpenter's event handlers the type that they expect of a class.
func asClass(object any) (any, error) {
	if class, ok := object.(*unstructured.Unstructured); ok && class.GroupVersionKind() == ec2.Kind {
		return &ec2.Object{Unstructured: *class}, nil
	}
	return object, nil
}

// withKarpenterOptions gives Karpenter its defaults. Its own parser would read the process's environment.
func withKarpenterOptions(ctx context.Context, options KarpenterOptions) context.Context {
	gates := karpoptions.DefaultFeatureGates()
	gates.StaticCapacity = !options.NoStaticCapacity
	return karpoptions.ToContext(kwokoptions.ToContext(ctx, &kwokoptions.Options{}), &karpoptions.Options{
		FeatureGates:      gates,
		CPURequests:       1000,
		BatchMaxDuration:  10 * time.Second,
		BatchIdleDuration: time.Second,
		PreferencePolicy:  karpoptions.PreferencePolicyRespect,
		MinValuesPolicy:   karpoptions.MinValuesPolicyStrict,
		IgnoreDRARequests: true,
		// Those controllers register metrics, which a process can do only once.
		DisableClusterStateObservability: true,
	})
}

func register(ctx context.Context, mgr manager.Manager, options KarpenterOptions) error {
	kube, realClock := &unhurried{Client: mgr.GetClient()}, clock.RealClock{}
	cloud, err := newProvider(ctx, kube, mgr.GetAPIReader(), options)
	if err != nil {
		return err
	}
	errs := []error{addIndexes(ctx, mgr.GetFieldIndexer()), registerClasses(mgr, options.Images), registerHostedClasses(mgr), registerKubelets(mgr, cloud)}
	recorder := events.NewRecorder(mgr.GetEventRecorderFor("karpenter")) //nolint:staticcheck // Karpenter takes no other kind
	if options.PollPeriod > 0 {
		recorder = repeating{recorder, options.PollPeriod}
	}
	cluster := state.NewCluster(realClock, kube, cloud)
	kube.known = cluster
	for _, c := range newControllers(ctx, mgr, realClock, kube, recorder, cloud, cloud, cluster, nodeoverlay.NewInstanceTypeStore()) {
		if disrupter, ok := c.(*disruption.Controller); ok && options.PollPeriod > 0 {
			c = polled{disrupter, options.PollPeriod}
		}
		errs = append(errs, c.Register(ctx, mgr))
	}
	return errors.Join(errs...)
}

// newControllers calls controllers.NewControllers by reflection, so that an importer may be on a newer Karpenter.
// In 1.15 it has one more argument, of a type that 1.14 lacks, and does not use it.
func newControllers(arguments ...any) []operatorcontroller.Controller {
	build := reflect.ValueOf(controllers.NewControllers)
	var values []reflect.Value
	for _, argument := range arguments {
		values = append(values, reflect.ValueOf(argument))
	}
	if required := build.Type().NumIn() - 1; required > len(values) {
		values = append(values, reflect.Zero(build.Type().In(len(values))))
	}
	return build.Call(values)[0].Interface().([]operatorcontroller.Controller)
}

// addIndexes adds those that Karpenter's controllers list by. Its own setup is tied to its main function.
func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	errs := []error{
		index(ctx, indexer, &corev1.Pod{}, "spec.nodeName", func(pod *corev1.Pod) string { return pod.Spec.NodeName }),
		index(ctx, indexer, &corev1.Node{}, "spec.providerID", func(node *corev1.Node) string { return node.Spec.ProviderID }),
		index(ctx,
			indexer,
			&storagev1.VolumeAttachment{},
			"spec.nodeName",
			func(v *storagev1.VolumeAttachment) string { return v.Spec.NodeName },
		),
		index(ctx, indexer, &karpv1.NodeClaim{}, "status.providerID", func(claim *karpv1.NodeClaim) string { return claim.Status.ProviderID }),
	}
	for field, read := range map[string]func(*karpv1.NodeClassReference) string{
		"group": func(class *karpv1.NodeClassReference) string { return class.Group },
		"kind":  func(class *karpv1.NodeClassReference) string { return class.Kind },
		"name":  func(class *karpv1.NodeClassReference) string { return class.Name },
	} {
		ofClaim := func(claim *karpv1.NodeClaim) string { return read(claim.Spec.NodeClassRef) }
		ofPool := func(pool *karpv1.NodePool) string { return read(pool.Spec.Template.Spec.NodeClassRef) }
		errs = append(errs,
			index(ctx, indexer, &karpv1.NodeClaim{}, "spec.nodeClassRef."+field, ofClaim),
			index(ctx, indexer, &karpv1.NodePool{}, "spec.template.spec.nodeClassRef."+field, ofPool))
	}
	return errors.Join(errs...)
}

func index[T client.Object](ctx context.Context, indexer client.FieldIndexer, example T, field string, read func(T) string) error {
	return indexer.IndexField(ctx, example, field, func(object client.Object) []string { return []string{read(object.(T))} })
}
