package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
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
	faults := c.try(ctx, document, document.Object, "")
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
	return append(faults, c.try(ctx, document, rendered, "this Karpenter's NodePool refuses it: ")...)
}

var undeclared = regexp.MustCompile(`\.([^\s:]+): field not declared in schema`)

func (c *cluster) try(
	ctx context.Context,
	document manifest.Document,
	object *unstructured.Unstructured,
	prefix string,
) (faults manifest.Errors) {
	kind := object.GroupVersionKind()
	switch {
	case !c.defines(kind):
		return nil
	case !c.served.Has(kind):
		return manifest.Errors{document.ErrorAt("apiVersion", fmt.Errorf("the given CRD does not serve %s", kind.GroupVersion()))}
	}
	object = object.DeepCopy()
	object.SetNamespace("")
	object.SetName(cmp.Or(object.GetName(), "generated"))
	_, err := c.applier.ApplyObject(ctx, object, metav1.ApplyOptions{FieldManager: "lint", DryRun: []string{metav1.DryRunAll}})
	if err == nil {
		return nil
	}
	if errors.Is(err, baremetal.ErrNoHostType) {
		return manifest.Errors{document.ErrorAt("spec.hostType", baremetal.ErrNoHostType)}
	}
	for _, match := range undeclared.FindAllStringSubmatch(err.Error(), -1) {
		faults = append(faults, document.ErrorAt(match[1], errors.New(prefix+"the given CRD has no such field")))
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
