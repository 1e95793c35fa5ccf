package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/fleet/apply"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/plan"
)

func hostManifest(metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, metadata: {%s}, spec: {hostType: small, templateID: t, %s}}", metadata, spec)
}

func (s site) allocate(namespace, name string) {
	instances := versioned.NewForConfigOrDie(s.Config).OsacV1alpha1().BareMetalInstances(namespace)
	const allocation = `{"spec":{"externalHostID":"host-1","hostClass":"openstack"}}`
	testenv.Must(instances.Patch(s.Context(), name, types.MergePatchType, []byte(allocation), metav1.PatchOptions{FieldManager: "operator"}))(s.T)
}

// allocated has Flux sync an instance, which then gets its host.
func (s site) allocated(namespace, name, spec string) {
	metadata := "name: " + name + ", namespace: " + namespace
	s.sync(fixture.Flux, hostManifest(metadata, `externalHostID: "", `+spec))
	s.allocate(namespace, name)
	s.sync(fixture.Flux, hostManifest(metadata, spec))
}

func namespaceManifest(name string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}"
}

// serve installs the CRD of another project's kind, with a namespace, as v1.
func (s site) serve(group, kind string) {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	crd := testenv.Decode[apiextensionsv1.CustomResourceDefinition](s, fmt.Sprintf(`{metadata: {name: %[1]s.%[2]s},
		spec: {group: %[2]s, scope: Namespaced, names: {kind: %[3]s, plural: %[1]s},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		plural.Resource, group, kind))
	require.NoError(s, crds.Install(s.Context(), s.Config, crd))
}

// The CRD refuses a change of these fields, but not that they come or go. The hub's config version covers them.
func TestASelectorOrLabelsThatComeOrGoProvisionAgain(t *testing.T) {
	s := newSite(t)
	s.allocated("default", "plain", "")
	for i, field := range []string{"inventorylabels: {a: b}", "inventorypersistentlabels: {a: b}", "selector: {hostSelector: {a: b}}"} {
		name := fmt.Sprint("with-", i)
		s.allocated("default", name, field)
		s.gate(0, hostManifest("name: "+name, field))
		require.Contains(t, s.gate(3, hostManifest("name: "+name, "")), "provisions host host-1 again")
		require.Contains(t, s.gate(3, hostManifest("name: plain", field)), "provisions host host-1 again")
	}
	s.gate(3, hostManifest("name: plain", "inventorylabels: {}"))
	s.gate(0, hostManifest("name: plain", "selector: {}"))
}

func TestApplyWipesNoHostWhoseDryRunFails(t *testing.T) {
	s := newSite(t)
	user(s.Kubeconfig).call(t, 0, hostManifest("name: db", `templateParameters: '{"a":1}'`), "apply", "-f", "-")
	s.allocate("default", "db")
	applyAfterAFailure := func(allow ...string) error {
		config, hasFailed := rest.CopyConfig(s.Config), atomic.Bool{}
		testenv.Intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if request.URL.Query().Has("dryRun") && !hasFailed.Swap(true) {
				return &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{}, Body: http.NoBody, Request: request}, nil
			}
			return next.RoundTrip(request)
		})
		edited := strings.NewReader(hostManifest("name: db", `templateParameters: '{"a":2}'`))
		options := plan.Options{Files: []string{"-"}, Stdin: edited, Allow: allow, Apply: metav1.ApplyOptions{FieldManager: "ironpool"}}
		_, err := apply.Run(t.Context(), config, apply.Options{Options: options, Planned: func(plan.Entry) {}, Applied: func(apply.Outcome) {}})
		return err
	}
	parameters := func() string {
		instances := versioned.NewForConfigOrDie(s.Config).OsacV1alpha1().BareMetalInstances("default")
		return testenv.Must(instances.Get(t.Context(), "db", metav1.GetOptions{}))(t).Spec.TemplateParameters
	}

	require.ErrorContains(t, applyAfterAFailure(), "keeps its hosts is not known")
	require.JSONEq(t, `{"a":1}`, parameters())
	require.NoError(t, applyAfterAFailure("instance/db"))
	require.JSONEq(t, `{"a":2}`, parameters())
}

func TestANamespaceThatOnlyTheToolKnows(t *testing.T) {
	s := newSite(t)
	s.sync(fixture.Flux, namespaceManifest("hub"))
	s.allocated("hub", "db", "")
	stored, edited := hostManifest("name: db", ""), hostManifest("name: db", `templateParameters: '{"a":2}'`)
	base := s.file(stored)
	for _, input := range []string{edited, ""} {
		require.Contains(t, s.gate(3, input, "--base", base), "give --namespace")
		require.Contains(t, s.gate(3, input, "--base", base, "-n", "hub"), "ReprovisionsHost")
		s.gate(0, input, "--base", base, "-n", "default")
	}
	_, stderr := s.call(t, 1, "", "wait", "-f", "-", "--base", base)
	require.Contains(t, stderr, "give --namespace")
	untilItSays, stop := context.WithCancel(t.Context())
	defer stop()
	err := plan.Wait(untilItSays, s.Config, plan.Options{Files: []string{s.file(edited)}}, func(string) { stop() })
	require.ErrorContains(t, err, "give --namespace")
	s.gate(0, stored, "--base", base)
	s.gate(0, together(stored, hostManifest("name: new", "")), "--base", base)
	s.gate(0, hostManifest("name: db, namespace: hub", ""), "--base", base)

	// The role may not list Secrets, so what names one has to tell.
	s.sync(fixture.Flux, "{apiVersion: fulfillment.ironpool.dev/v1alpha1, kind: Order, metadata: {name: o, namespace: hub}, "+
		"spec: {tenant: blue, catalogItem: small, runStrategy: Always, userDataSecret: data}}")
	require.Contains(t, s.gate(3, "", "--base", s.file("{apiVersion: v1, kind: Secret, metadata: {name: data}}")), "give --namespace")
	s.gate(0, "", "--base", s.file("{apiVersion: v1, kind: Secret, metadata: {name: other}}"))
}

func TestOrdersAreListedOnceForAllSecrets(t *testing.T) {
	s := newSite(t)
	listsFor := func(count int) int64 {
		config, lists := rest.CopyConfig(s.Config), atomic.Int64{}
		testenv.Intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			response, err := next.RoundTrip(request)
			// A real server has the client ask again while it fills the cache of a new CRD.
			isRetried := err == nil && response.StatusCode == http.StatusTooManyRequests
			if strings.HasSuffix(request.URL.Path, "/orders") && !isRetried {
				lists.Add(1)
			}
			return response, err
		})
		var secrets []string
		for i := range count {
			secrets = append(secrets, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: data-%d}}", i))
		}
		testenv.Must(plan.Make(t.Context(), config, plan.Options{Files: []string{"-"}, Stdin: strings.NewReader(together(secrets...))}))(t)
		return lists.Load()
	}
	forOne := listsFor(1)
	require.Positive(t, forOne)
	require.Equal(t, forOne, listsFor(10))

	definitions := s.admin.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	require.NoError(t, definitions.Delete(t.Context(), "orders.fulfillment.ironpool.dev", metav1.DeleteOptions{}))
	testenv.Eventually(t, func() error {
		_, err := versioned.NewForConfigOrDie(s.Config).FulfillmentV1alpha1().Orders("").List(t.Context(), metav1.ListOptions{})
		return testenv.Want(apierrors.IsNotFound(err), true)
	})
	require.LessOrEqual(t, listsFor(10), forOne, "on a cluster that has no orders")
}

func TestANamespaceTakesOtherProjectsMachinesAlong(t *testing.T) {
	s := newSite(t)
	s.serve("metal3.io", "BareMetalHost")
	s.sync(fixture.Flux, namespaceManifest("empty"))
	s.sync(fixture.Flux, namespaceManifest("inventory"))
	require.NoError(t, s.Apply(t.Context(), "{apiVersion: metal3.io/v1, kind: BareMetalHost, metadata: {name: h, namespace: inventory}}"))

	admin := user(s.Kubeconfig)
	stdout, stderr := admin.call(t, 3, "", "plan", "-f", "-", "--base", s.file(namespaceManifest("inventory")))
	require.Contains(t, stdout+stderr, "baremetalhosts.metal3.io")
	admin.call(t, 0, "", "plan", "-f", "-", "--base", s.file(namespaceManifest("empty")))
	require.Contains(t, s.gate(3, "", "--base", s.file(namespaceManifest("empty"))), "may not list")
}

func TestTheClassThatABlockedPoolIsStillOn(t *testing.T) {
	s := newSite(t).withNodes()
	s.running(fixture.Flux, ec2Pool("p", "", ""))
	const invalid = "taints: [{key: a, effect: NoSchedule}], startupTaints: [{key: a, effect: NoSchedule}],"
	s.sync(fixture.Flux, strings.Replace(ec2Pool("p", "", invalid), "name: default", "name: other", 1))
	edited := controlplane.PlainClass("default", simulate.AMI("rhel-10", "amd64", 1))
	require.Contains(t, s.gate(3, edited), "replaces 1 of 1 nodes of p")
}

func TestTwoToolsThatWouldChangeDifferentFields(t *testing.T) {
	s := newSite(t)
	dynamicPool := func(spec, template string) string {
		return strings.Replace(ec2Pool("p", spec, template), "replicas: 1,", "", 1)
	}
	s.sync(fixture.Flux, dynamicPool("weight: 1, limits: {cpu: 1},", ""))
	require.NoError(t, s.Apply(t.Context(), dynamicPool("", "terminationGracePeriod: 1h,")))
	require.Contains(t, s.gate(3, dynamicPool("", "")), "another would change spec.template.spec.terminationGracePeriod")
}

func TestNothingPrunesWhatIronpoolHasApplied(t *testing.T) {
	s := newSite(t)
	user(s.Kubeconfig).call(t, 0, ec2Pool("own", "", ""), "apply", "-f", "-")
	s.sync(fixture.Flux, ec2Pool("flux", "", ""))
	require.Contains(t, s.gate(0, "", "--base", s.file(ec2Pool("own", "", ""))), "prunes nothing")
	require.NotContains(t, s.gate(0, "", "--base", s.file(ec2Pool("flux", "", ""))), "prunes nothing")
}
