package decision_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// world is a cluster with one pool, and no server. Its Karpenter does only what a test tells it to.
type world struct {
	*testing.T
	decision.Snapshot
	configMaps  map[string]*corev1.ConfigMap
	classes     map[string]*unstructured.Unstructured
	configPools map[string]string
	hosted      bool
}

var (
	unknownClass = karpenterv1beta1.NodeClassReference{Group: "example.com", Kind: "OtherNodeClass", Name: "other"}
	plainClass   = karpenterv1beta1.NodeClassReference{Group: marks.EC2Group, Kind: marks.EC2Kind, Name: "plain"}
	baseClass    = karpenterv1beta1.NodeClassReference{Group: marks.EC2Group, Kind: marks.EC2Kind, Name: "base"}
)

func newWorld(t *testing.T, class karpenterv1beta1.NodeClassReference) *world {
	w := &world{
		T:           t,
		configMaps:  map[string]*corev1.ConfigMap{},
		classes:     map[string]*unstructured.Unstructured{"plain": {}, "base": {}},
		configPools: map[string]string{"worker": "rhel-9", "worker-10": "rhel-10"},
	}
	w.Snapshot = decision.Snapshot{Pool: fixture.Pool("p"), Release: decision.Release{Version: "5.0.1"}, Namespace: "ours", Inputs: w}
	w.Pool.UID, w.Pool.Generation, w.Pool.Annotations = "first", 1, map[string]string{}
	w.Pool.Spec.Template.Spec.NodeClassRef = class
	w.Pool.Spec.Template.Spec.ExpireAfter = "720h"
	w.Pool.Spec.OSImageStream.Name = "rhel-9"
	w.classes["base"].SetName("base")
	w.annotateBase(karpenterv1beta1.AnnotationMachineConfigPools, "rhel-9=worker,rhel-10=worker-10")
	w.setImages(decision.BootImagesNamespace, "one")
	return w
}

// annotateBase removes the annotation if value is "".
func (w *world) annotateBase(key, value string) {
	annotations := labels.Merge(w.classes["base"].GetAnnotations(), labels.Set{key: value})
	if value == "" {
		delete(annotations, key)
	}
	w.classes["base"].SetAnnotations(annotations)
}

func (w *world) setImages(namespace, build string) {
	const stream = `{"architectures": {"x86_64": {"images": {"aws": {"regions": {"here": {"image": "ami-%s"}}}}}}}`
	w.configMaps[namespace+"/"+decision.BootImagesName] = &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: decision.BootImagesName},
		Data:       map[string]string{"streams": fmt.Sprintf(`{"rhel-9": `+stream+`, "rhel-10": `+stream+`}`, "9"+build, "10"+build)},
	}
}

func (w *world) ConfigMap(namespace, name string) (*corev1.ConfigMap, error) {
	return w.configMaps[namespace+"/"+name], nil
}

func (w *world) Class(name string) (*unstructured.Unstructured, error) { return w.classes[name], nil }

func (w *world) MachineConfigPool(name string) (*unstructured.Unstructured, error) {
	configPool := &unstructured.Unstructured{Object: map[string]any{}}
	return configPool, unstructured.SetNestedField(configPool.Object, w.configPools[name], "spec", "osImageStream", "name")
}

func (*world) UserData(name string) (*corev1.Secret, error) {
	return &corev1.Secret{Data: map[string][]byte{"userData": []byte(name)}}, nil
}

func (*world) Streams() (*machineconfigurationv1.OSImageStream, error) { return nil, nil }
func (*world) Region() (string, error)                                 { return "here", nil }
func (w *world) IsHosted() (bool, error)                               { return w.hosted, nil }

// sync carries a decision out, as the controller does.
func (w *world) sync() decision.Decision {
	decided := testenv.Must(decision.Decide(w.Snapshot))(w)
	if decided.Blocked == nil {
		w.Pool.Finalizers = []string{karpenterv1beta1.Finalizer}
		w.Pool.Annotations[decision.AnnotationRecord] = string(testenv.Must(json.Marshal(decided.Record))(w))
		w.NodePool = testenv.Must(convert.To[karpv1.NodePool](decided.NodePool))(w)
	}
	if decided.Class != nil {
		w.classes[decided.Class.GetName()] = decided.Class
	}
	w.Pool.Status = decision.Outcome{Pool: w.Pool, Decision: decided, Stored: w.NodePool}.Status()
	return decided
}

// launch adds a claim of the NodePool's template, and its node on RHEL 9.
func (w *world) launch() *karpv1.NodeClaim {
	name := fmt.Sprint("machine-", len(w.Claims))
	claim := w.NodePool.Spec.Template.ToNodeClaim()
	claim.Name, claim.Status.ProviderID = name, name
	claim.Annotations = labels.Merge(claim.Annotations, labels.Set{karpv1.NodePoolHashAnnotationKey: w.NodePool.Hash()})
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{ProviderID: name}}
	node.Status.NodeInfo.OSImage = "Red Hat Enterprise Linux CoreOS 9.6.20250715-0 (Plow)"
	w.Claims, w.Nodes = append(w.Claims, claim), append(w.Nodes, node)
	return claim
}

// created is a pool that made its own NodePool, and has a node.
func created(w *world) {
	w.sync()
	w.launch()
	w.sync()
}

// adopted is a pool that took over a chart's NodePool with a node.
func adopted(w *world) {
	w.NodePool = testenv.Must(karpenter.ToNodePool(w.Pool, karpenter.Machine{}))(w)
	w.NodePool.OwnerReferences = nil
	w.NodePool.Spec.Template.Labels, w.NodePool.Spec.Template.Spec.Taints = nil, []corev1.Taint{}
	w.launch()
	w.Pool.Annotations[karpenterv1beta1.AnnotationAdopt] = "true"
	require.True(w, w.sync().Adopts)
	delete(w.Pool.Annotations, karpenterv1beta1.AnnotationAdopt)
}
