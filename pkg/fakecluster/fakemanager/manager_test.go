package fakemanager_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/fakemanager"
)

// machine is the hub. Its other version calls the same field by another name.
type machine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		CPUs int `json:"cpus"`
	} `json:"spec"`
}

func (m *machine) DeepCopyObject() runtime.Object { return new(*m) }

func (*machine) Hub() {}

type machineV2 struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Cores int `json:"cores"`
	} `json:"spec"`
}

func (m *machineV2) DeepCopyObject() runtime.Object { return new(*m) }

func (m *machineV2) ConvertTo(hub conversion.Hub) error {
	hub.(*machine).ObjectMeta, hub.(*machine).Spec.CPUs = m.ObjectMeta, m.Spec.Cores
	return nil
}

func (m *machineV2) ConvertFrom(hub conversion.Hub) error {
	m.ObjectMeta, m.Spec.Cores = hub.(*machine).ObjectMeta, hub.(*machine).Spec.CPUs
	return nil
}

func TestTheClusterCallsAManagersWebhooks(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, corev1.AddToScheme(scheme))
	for version, example := range map[string]runtime.Object{"v1": &machine{}, "v2": &machineV2{}} {
		groupVersion := schema.GroupVersion{Group: "example.test", Version: version}
		scheme.AddKnownTypeWithName(groupVersion.WithKind("Machine"), example)
		metav1.AddToGroupVersion(scheme, groupVersion)
	}
	// The second cluster has the first one's CRDs from a cache, and must call its own manager all the same.
	for _, crds := range []string{"crd/bases", "crd/bases", "crd", "crd"} {
		synctest.Test(t, func(t *testing.T) {
			const project = "../testdata/kubebuilder/"
			cluster := fakecluster.Start(t, fakecluster.Options{CRDPaths: []string{project + crds}, ObjectPaths: []string{project + "webhook"}})
			manager := testenv.Must(fakemanager.New(cluster.ConfigFor("nobody"), ctrl.Options{Scheme: scheme, HealthProbeBindAddress: ":8081"}))(t)
			require.NoError(t, ctrl.NewWebhookManagedBy(manager, &machine{}).Complete())
			manager.GetWebhookServer().Register("/deny", &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
				return admission.Denied("not in " + crds)
			})})
			testenv.Background(t, manager.Start)

			c := testenv.Must(client.New(cluster.Config(), client.Options{Scheme: scheme}))(t)
			require.ErrorContains(t, c.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a"}}), "not in "+crds)
			given, stored := &machineV2{ObjectMeta: metav1.ObjectMeta{Name: "m"}}, &machine{}
			given.Spec.Cores = 4
			require.NoError(t, c.Create(t.Context(), given))
			require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: "m"}, stored))
			require.Equal(t, 4, stored.Spec.CPUs)
		})
	}
}

func TestAnotherClustersConfigIsRefused(t *testing.T) {
	_, err := fakemanager.New(&rest.Config{Host: "https://cluster.invalid"}, ctrl.Options{})
	require.ErrorContains(t, err, "not that of a fake cluster")
}
