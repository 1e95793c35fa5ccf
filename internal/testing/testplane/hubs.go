package testplane

import (
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/ironpool-dev/ironpool/api/crds"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

// HubSchema is a CRD of BareMetalInstance, with the operator that goes with it.
type HubSchema struct {
	Name     string
	Revision simulate.Revision
	// upstream names OSAC's file, or is empty for our own CRD.
	upstream string
}

// The schemas. All but OurHub need IRONPOOL_UPSTREAM.
var (
	OurHub       = HubSchema{"ours", simulate.WithHostTypes, ""}
	NoRestartHub = HubSchema{"no-restarts", simulate.WithoutRestarts, "baremetalinstances-2026-06"}
	HostTypeHub  = HubSchema{"host-types", simulate.WithHostTypes, "baremetalinstances"}
	SelectorHub  = HubSchema{"selectors", simulate.WithSelectors, "baremetalinstances-selector"}
)

// EachHubSchema runs a parallel subtest for each schema.
func EachHubSchema(t *testing.T, test func(*testing.T, HubSchema)) {
	for _, schema := range []HubSchema{OurHub, NoRestartHub, HostTypeHub, SelectorHub} {
		t.Run(schema.Name, func(t *testing.T) {
			schema.CRD(t) // skips early
			t.Parallel()
			test(t, schema)
		})
	}
}

// CRD returns the definition.
func (s HubSchema) CRD(t testing.TB) *apiextensionsv1.CustomResourceDefinition {
	if s.upstream == "" {
		return crds.BareMetalInstance()
	}
	return testenv.UpstreamCRD(t, s.upstream)
}

// Plane starts a control plane that has the CRD.
func (s HubSchema) Plane(t testing.TB) *controlplane.Plane { return s.PlaneBy(t, Start) }

// PlaneBy is Plane with another Starter.
func (s HubSchema) PlaneBy(t testing.TB, start Starter) *controlplane.Plane {
	crd := s.CRD(t)
	plane := start(t)
	require.NoError(t, crds.Install(testenv.Context(t), plane.Config, crd))
	return plane
}

// WithHost asks for a small host in the way that the schema takes.
func (s HubSchema) WithHost(spec *osacac.BareMetalInstanceSpecApplyConfiguration) *osacac.BareMetalInstanceSpecApplyConfiguration {
	if s.Revision == simulate.WithSelectors {
		return spec.WithSelector(osacac.Selector().WithHostSelector(map[string]string{"size": "small"}))
	}
	return spec.WithHostType("small")
}
