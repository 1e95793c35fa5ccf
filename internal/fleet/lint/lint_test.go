package lint_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/lint"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// check judges one pool, whose spec starts on line 5 and whose template's spec ends the file.
func check(t *testing.T, options lint.Options, spec, template string) (errs, warnings string) {
	t.Helper()
	text := "apiVersion: karpenter.hypershift.openshift.io/v1beta1\nkind: OpenshiftNodePool\nmetadata: {name: p}\nspec:\n  " + spec +
		"\n  template:\n    spec:\n      nodeClassRef: {group: g, kind: K, name: c}\n" + template
	report := testenv.Must(lint.Check(t.Context(), testenv.Must(manifest.Read("f", strings.NewReader(text)))(t), options))(t)
	return lines(report.Errors), lines(report.Warnings)
}

func lines(faults manifest.Errors) (text string) {
	for _, fault := range faults {
		text += fault.Error() + "\n"
	}
	return text
}

func TestErrorsNameTheEntryAndSayWhatToWrite(t *testing.T) {
	const requirements = "      requirements:\n      - {key: a, operator: Exists}\n      - "
	for _, c := range []struct{ spec, template, want string }{
		{"", requirements + `{key: b, operator: Gt, values: ["8Gi"]}`, `f:11: spec.template.spec.requirements\[1\]: .*8Gi.*a whole number`},
		{"", requirements + `{key: b, operator: In, values: []}`, `f:11: \S+\[1\]: .*at least one value`},
		{"", requirements + `{key: karpenter.sh/capacity-type, operator: In, values: [ondemand]}`, `f:11: \S+values\[0\]: .*write one of on-demand`},
		{"", requirements + `{key: a, operator: DoesNotExist}`, `f:11: .*no node can meet this`},
		{"", "    metadata:\n      labels:\n        a: b\n        karpenter.sh/do-not-disrupt: 'true'", `f:12: \S+labels\[karpenter.sh/do-not-disrupt\]: .*domain of your own`},
		{"", `      taints: [{key: a, value: "", effect: NoSchedule}]`, `f:9: \S+taints\[0\].value: .*leave value out`},
		{"", "      expireAfter: 30d", `f:9: .*such as 720h`},
		{"limits: {memory: 100GB}", "", `f:5: spec.limits.memory: .*100G or 100Gi`},
		{"limits: {nvidia.com/gpu: 0.5}", "", `f:5: spec.limits.nvidia.com/gpu: a fraction needs quotes: write "0.5"`},
		{`disruption: {budgets: [{nodes: "1"}, {schedule: "0 0 * * sat-sun", duration: 8h}]}`, "", `f:5: \S+budgets\[1\].schedule: .*cannot parse`},
		{`disruption: {budgets: [{nodes: "1"}, {schedule: "@daily"}]}`, "", `f:5: \S+budgets\[1\]: .*set together`},
	} {
		errs, _ := check(t, lint.Options{}, c.spec, c.template)
		assert.Regexp(t, `^`+c.want+`.*\n$`, errs)
		assert.NotRegexp(t, `should match|evaluating rule|\^`, errs)
	}
}

func TestBudgetWarningsComeFromEvaluatingThem(t *testing.T) {
	const drifted = `{nodes: "0", reasons: [Drifted]}`
	for budgets, want := range map[string]string{
		`{nodes: "1", schedule: "0 0 * * *", duration: 12h}, {nodes: "2", schedule: "0 12 * * *", duration: 12h}`: `^$`,
		`{nodes: "1", schedule: "0 0 * * *", duration: 23h59m}`:                                                   `Drifted for 0.117 hours a week, such as Tue 23:59 to Wed 00:00 UTC`,
		`{nodes: "1", schedule: "0 0 * 1-11 *", duration: 24h}`:                                                   `Drifted for 13.4 hours a week, such as 1 Dec 00:00`,
		`{nodes: "0", schedule: "0 0 30 2 *", duration: 1h}`:                                                      `^[^\n]*budgets\[0\].schedule: no year has that day.*\n$`,
		`{nodes: "1", reasons: []}`:                                                                               `Drifted at any hour.*\n.*Empty at any hour.*\n.*Underutilized at any hour`,
		drifted:                                                                                                   `^[^\n]*Empty at any hour.*\n.*Underutilized at any hour.*\n$`,
		drifted + `, {nodes: "2", reasons: [Empty, Underutilized], schedule: "0 7 * * 1-5", duration: 9h}`: `Empty for 123 hours a week, such as Mon 16:00 to Tue 07:00`,
	} {
		errs, warnings := check(t, lint.Options{}, "disruption: {budgets: ["+budgets+"]}", "")
		assert.Empty(t, errs)
		assert.Regexp(t, want, warnings, budgets)
	}
	_, warnings := check(t, lint.Options{}, "replicas: 1\n  disruption: {budgets: ["+drifted+"]}", "")
	require.Empty(t, warnings, "a static pool is never consolidated")
}

func TestInstancesAndDuplicates(t *testing.T) {
	const instance = "---\n{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, " +
		"metadata: {name: %s}, spec: {hostType: h, templateID: t%s}}\n"
	text := fmt.Sprintf(instance, "a", "") +
		fmt.Sprintf(instance, "b", `, externalHostID: ""`) +
		fmt.Sprintf(instance, "a, namespace: default", "")
	report := testenv.Must(lint.Check(t.Context(), testenv.Must(manifest.Read("f", strings.NewReader(text)))(t), lint.Options{}))(t)
	require.Equal(t, "f:6: metadata.name: BareMetalInstance/a is also at f:2\n", lines(report.Errors))
	require.Regexp(t, `^f:4: spec.externalHostID: "" wipes .*\n$`, lines(report.Warnings))
	require.NotContains(t, report.Objects[0].Object["spec"], "externalHostID")
}

// The raw manifest is checked, so that a wrong type has its line. What Apply adds to it must not be missed.
func TestInstancesGetTheVerdictOfApply(t *testing.T) {
	applier := testenv.Must(ssa.NewForConfig(fakecluster.Start(t, fakecluster.Options{}).Config()))(t)
	dryRun := metav1.ApplyOptions{FieldManager: "test", DryRun: []string{metav1.DryRunAll}}
	for attachments, valid := range map[string]bool{
		"{subnetRef: a}":                 true,
		"{subnetRef: a, primary: false}": true,
		"{subnetRef: a, interface: e0, primary: true}, {subnetRef: b, interface: e1}":                true,
		"{subnetRef: a, interface: e0}, {subnetRef: b, interface: e1}":                               false,
		"{subnetRef: a, interface: e0, primary: true}, {subnetRef: b, interface: e1, primary: true}": false,
	} {
		documents := testenv.Must(manifest.Read("f", strings.NewReader("{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, "+
			"metadata: {name: i}, spec: {hostType: h, templateID: t, networkAttachments: ["+attachments+"]}}")))(t)
		_, err := applier.ApplyObject(t.Context(), documents[0].Object, dryRun)
		require.Equal(t, valid, err == nil, "%s: %v", attachments, err)
		report := testenv.Must(lint.Check(t.Context(), documents, lint.Options{}))(t)
		require.Equal(t, valid, len(report.Errors) == 0, "%s: %s", attachments, lines(report.Errors))
	}
}

func TestAHubsOwnCRDJudgesAnInstance(t *testing.T) {
	options := lint.Options{CRDs: []*apiextensionsv1.CustomResourceDefinition{testenv.UpstreamCRD(t, "baremetalinstances-selector")}}
	const text = "apiVersion: osac.openshift.io/v1alpha1\nkind: BareMetalInstance\nmetadata: {name: i}\nspec:\n  templateID: t\n  hostType: h"
	report := testenv.Must(lint.Check(t.Context(), testenv.Must(manifest.Read("f", strings.NewReader(text)))(t), options))(t)
	require.Regexp(t, `^f:6: spec.hostType: this hub has no .*selector`, lines(report.Errors))
}

func TestOlderKarpenterRefusesTheRenderedNodePool(t *testing.T) {
	options := lint.Options{CRDs: []*apiextensionsv1.CustomResourceDefinition{testenv.UpstreamCRD(t, "nodepools-hypershift-4.22")}}
	errs, _ := check(t, options, "disruption: {consolidationPolicy: Balanced}", "")
	require.Regexp(t, `^f:5: spec.disruption.consolidationPolicy: this Karpenter's NodePool refuses it`, errs)
	errs, _ = check(t, options, "", "")
	require.Empty(t, errs)
}

func TestGivenCRDsJudgeTheirOwnKinds(t *testing.T) {
	options := lint.Options{CRDs: testenv.Must(manifest.Reader{}.CRDs("../../../pkg/fakecluster/testdata"))(t)}
	for spec, want := range map[string]string{"size: 1": `^$`, "size: 11": `^f:5: spec.size: .*10`, "sise: 1": `^f:5: spec.sise: .*no such field`} {
		text := "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w, namespace: any}\nspec:\n  " + spec
		report := testenv.Must(lint.Check(t.Context(), testenv.Must(manifest.Read("f", strings.NewReader(text)))(t), options))(t)
		require.Regexp(t, want, lines(report.Errors))
		require.Len(t, report.Objects, 1)
	}
}

func TestJSONSchemaIsClosedButForTheKubelet(t *testing.T) {
	var whole struct {
		AllOf []struct {
			Then apiextensionsv1.JSONSchemaProps
		}
	}
	require.NoError(t, json.Unmarshal(testenv.Must(lint.JSONSchema())(t), &whole))
	require.Len(t, whole.AllOf, len(allcrds.All()))
	for _, branch := range whole.AllOf {
		spec := branch.Then.Properties["spec"]
		require.False(t, spec.AdditionalProperties.Allows)
		require.NotContains(t, spec.Required, "externalHostID")
		require.Nil(t, spec.Properties["kubelet"].AdditionalProperties)
	}
}
