package plan

import (
	"context"
	"errors"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	karpapis "sigs.k8s.io/karpenter/pkg/apis"

	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/internal/server/trial"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

var errNoSchema = errors.New("this build has no schema for its kind")

// replica is an API server in this process. It gets the cluster's CRD and a copy of each stored object, and takes the dry run.
type replica struct {
	cluster dynamic.Interface
	// server is nil until an object needs it.
	server  *trial.Server
	client  dynamic.Interface
	applier *ssa.Client
	// schemas has the outcome of installing each resource's CRD.
	schemas map[schema.GroupResource]error
}

// add gives the replica a target's schema, and its stored object. That may be nil.
func (r *replica) add(ctx context.Context, t target, stored *unstructured.Unstructured) error {
	if r.server == nil {
		if err := r.start(); err != nil {
			return err
		}
	}
	resource := t.resource.GroupResource()
	if _, tried := r.schemas[resource]; !tried && !trial.IsBuiltIn(t.resource) {
		r.schemas[resource] = r.copyCRD(ctx, resource)
	}
	if err := r.schemas[resource]; err != nil || stored == nil {
		return err
	}
	return r.server.Copy(ctx, t.resource, stored)
}

func (r *replica) start() (err error) {
	if r.server, err = trial.New(); err != nil {
		return err
	}
	if r.client, err = dynamic.NewForConfig(r.server.Config()); err != nil {
		return err
	}
	r.applier, err = ssa.NewForConfig(r.server.Config())
	return err
}

// copyCRD falls back on this build's own for one of our kinds or Karpenter's, if it may not read the cluster's.
func (r *replica) copyCRD(ctx context.Context, resource schema.GroupResource) error {
	definitions := apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	crd, err := typed[apiextensionsv1.CustomResourceDefinition](r.cluster.Resource(definitions).Get(ctx, resource.String(), metav1.GetOptions{}))
	if apierrors.IsNotFound(err) {
		return errNoSchema
	}
	if apierrors.IsForbidden(err) {
		known := slices.Concat(allcrds.All(), karpapis.CRDs)
		if i := slices.IndexFunc(known, func(own *apiextensionsv1.CustomResourceDefinition) bool { return own.Name == resource.String() }); i >= 0 {
			crd, err = known[i], nil
		}
	}
	if err != nil {
		return err
	}
	return r.server.Install(ctx, crd)
}
