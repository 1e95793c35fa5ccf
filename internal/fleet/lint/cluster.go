package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	karpapis "sigs.k8s.io/karpenter/pkg/apis"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/server/trial"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// cluster is a fake one with the given CRDs, on which each object is tried in a dry run.
type cluster struct {
	fake    *trial.Server
	applier *ssa.Client
	defined sets.Set[schema.GroupKind]
	served  sets.Set[schema.GroupVersionKind]
}

// withKarpenters adds Karpenter's own CRD of NodePool, if some document needs it and none is given.
func withKarpenters(given []*apiextensionsv1.CustomResourceDefinition, documents []manifest.Document) []*apiextensionsv1.CustomResourceDefinition {
	isNodePools := func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return crd.Name == decision.NodePools.GroupResource().String()
	}
	isNeeded := slices.ContainsFunc(documents, func(document manifest.Document) bool { return input.IsNodePool(document.Object) })
	if !isNeeded || slices.ContainsFunc(given, isNodePools) {
		return given
	}
	return append(slices.Clip(given), karpapis.CRDs[slices.IndexFunc(karpapis.CRDs, isNodePools)])
}

func newCluster(ctx context.Context, definitions []*apiextensionsv1.CustomResourceDefinition) (c *cluster, err error) {
	c = &cluster{defined: sets.New[schema.GroupKind](), served: sets.New[schema.GroupVersionKind]()}
	if len(definitions) == 0 {
		return c, nil
	}
	if c.fake, err = trial.New(); err != nil {
		return nil, err
	}
	for _, crd := range definitions {
		if err := c.fake.Install(ctx, crd); err != nil {
			c.fake.Close()
			return nil, err
		}
		kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
		c.defined.Insert(kind)
		for _, version := range crd.Spec.Versions {
			if version.Served {
				c.served.Insert(kind.WithVersion(version.Name))
			}
		}
	}
	if c.applier, err = ssa.NewForConfig(c.fake.Config()); err != nil {
		c.fake.Close()
		return nil, err
	}
	return c, nil
}

func (c *cluster) defines(kind schema.GroupVersionKind) bool { return c.defined.Has(kind.GroupKind()) }

var nodePoolKind = schema.GroupVersionKind{Group: "karpenter.sh", Version: "v1", Kind: "NodePool"}

func (c *cluster) check(ctx context.Context, document manifest.Document, defaulted *unstructured.Unstructured) manifest.Errors {
	_, faults := c.try(ctx, document, document.Object, "")
	if defaulted.GetKind() != kinds.OpenshiftNodePool || !c.defines(nodePoolKind) {
		return faults
	}
	pool, err := convert.To[karpenterv1beta1.OpenshiftNodePool](defaulted)
	var rendered *unstructured.Unstructured
	if err == nil {
		rendered, err = karpenter.Render(pool, karpenter.Machine{})
	}
	if err != nil {
		return append(faults, document.ErrorAt("", err))
	}
	_, ofRendering := c.try(ctx, document, rendered, "this Karpenter's NodePool refuses it: ")
	return append(faults, ofRendering...)
}

var undeclared = regexp.MustCompile(`\.([^\s:]+): field not declared in schema`)

// try returns an object with the defaults of its spec, or else as it is, with its faults.
func (c *cluster) try(
	ctx context.Context, document manifest.Document, object *unstructured.Unstructured, prefix string,
) (*unstructured.Unstructured, manifest.Errors) {
	kind := object.GroupVersionKind()
	switch {
	case !c.defines(kind):
		return object, nil
	case !c.served.Has(kind):
		return object, manifest.Errors{document.ErrorAt("apiVersion", fmt.Errorf("its CRD does not serve %s", kind.GroupVersion()))}
	}
	sent := object.DeepCopy()
	sent.SetNamespace("")
	sent.SetName(cmp.Or(sent.GetName(), "generated"))
	result, err := c.applier.ApplyObject(ctx, sent, metav1.ApplyOptions{FieldManager: "lint", DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return object, faultsOf(err, document, prefix)
	}
	sent.Object["metadata"], sent.Object["spec"] = object.Object["metadata"], result.Object.Object["spec"]
	return sent, nil
}

// faultsOf places each cause of a refusal on its line.
func faultsOf(err error, document manifest.Document, prefix string) (faults manifest.Errors) {
	if errors.Is(err, baremetal.ErrNoHostType) {
		return manifest.Errors{document.ErrorAt("spec.hostType", baremetal.ErrNoHostType)}
	}
	for _, match := range undeclared.FindAllStringSubmatch(err.Error(), -1) {
		faults = append(faults, document.ErrorAt(match[1], errors.New(prefix+"its CRD has no such field")))
	}
	refusal, isStatus := errors.AsType[*apierrors.StatusError](err)
	if isStatus && apierrors.IsInvalid(err) && refusal.ErrStatus.Details != nil {
		for _, cause := range refusal.ErrStatus.Details.Causes {
			if cause.Field != "<nil>" {
				faults = append(faults, document.ErrorAt(cause.Field, errors.New(prefix+cause.Message)))
			}
		}
	}
	if len(faults) == 0 {
		return manifest.Errors{document.ErrorAt("", fmt.Errorf("%s%w", prefix, err))}
	}
	return faults
}
