package karpenter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

func check(t *testing.T, pool *karpenterv1beta1.OpenshiftNodePool) string {
	errs := karpenter.Check(testenv.Must(karpenter.ToNodePool(pool, karpenter.Machine{}))(t))
	if len(errs) == 0 {
		return ""
	}
	require.Len(t, errs, 1)
	return errs[0].Error()
}

func TestCheckNamesWhatKarpenterCannotRun(t *testing.T) {
	requirements := func(list string) string { return "template: {spec: {requirements: [" + list + "]}}" }
	schedule := func(cron string) string {
		return fmt.Sprintf(`disruption: {budgets: [{nodes: "1"}, {nodes: "0", duration: 1h, schedule: %q}]}`, cron)
	}
	const capacity = "key: karpenter.sh/capacity-type"
	for spec, want := range map[string]string{
		schedule("0 0 * * fri-mon"):                      `budgets\[1\].schedule: .*\(beginning of range.*weekday \(0-6\)`,
		schedule("0 0 * * 7"):                            `budgets\[1\].schedule: .*above maximum`,
		schedule("TZ=Asia/Tokyo 0 0 * * *"):              `budgets\[1\].schedule: .*in UTC`,
		schedule("0 0 0 * * *"):                          `budgets\[1\].schedule: .*5 fields`,
		schedule("@daily"):                               "",
		schedule("*/15 0-6,22-23 * * mon-fri"):           "",
		`disruption: {budgets: [{nodes: "4294967296"}]}`: `budgets\[0\].nodes`,

		requirements(`{` + capacity + `, operator: In, values: [on_demand]}`):                                                                    `requirements\[0\].values\[0\]: .*on-demand, reserved, spot`,
		requirements(`{` + capacity + `, operator: In, values: [spot, od], minValues: 2}`):                                                       `requirements\[0\].values\[1\]`,
		requirements(`{` + capacity + `, operator: In, values: [spot, od]}`):                                                                     "",
		requirements(`{` + capacity + `, operator: NotIn, values: [spot, on-demand, reserved]}`):                                                 `requirements\[0\]: .*no node can meet`,
		requirements(`{key: a, operator: Exists}, {key: b, operator: In, values: [x, "c*"]}`):                                                    `requirements\[1\].values\[1\]: .*no wildcard`,
		requirements(`{key: a, operator: In, values: [x, x], minValues: 2}`):                                                                     `requirements\[0\]: .*left with 1 different`,
		requirements(`{key: a, operator: In, values: [x, z], minValues: 2}, {key: a, operator: NotIn, values: [x]}`):                             `requirements\[1\]: .*minValues is 2`,
		requirements(`{key: a, operator: Gt, values: ["9"]}, {key: a, operator: Lt, values: ["3"]}`):                                             `requirements\[1\]: .*and spec.template.spec.requirements\[0\]`,
		requirements(`{key: a, operator: Gt, values: ["3"]}, {key: a, operator: Lt, values: ["5"]}`):                                             "",
		requirements(`{key: a, operator: Gte, values: ["4"]}, {key: a, operator: Lte, values: ["4"]}, {key: a, operator: NotIn, values: ["4"]}`): `requirements\[2\]: .*no node`,
		requirements(`{key: a, operator: Lt, values: ["0"]}`):                                                                                    `requirements\[0\]: .*no node`,
		requirements(`{key: a, operator: Exists}, {key: a, operator: DoesNotExist}`):                                                             `requirements\[1\]: .*no node`,
		requirements(`{key: a, operator: NotIn, values: ["0"]}, {key: a, operator: Exists}`):                                                     "",
		requirements(`{key: a, operator: NotIn, values: [x]}, {key: a, operator: DoesNotExist}`):                                                 "",
		requirements(`{key: kubernetes.io/arch, operator: DoesNotExist}`):                                                                        `requirements\[0\]: .*no node`,
		requirements(`{key: kubernetes.io/arch, operator: In, values: [amd64]}, {key: beta.kubernetes.io/arch, operator: In, values: [arm64]}`):  `requirements\[1\]: .*no node`,

		`template: {metadata: {labels: {a: x}}, spec: {requirements: [{key: a, operator: In, values: [z]}]}}`:       `requirements\[0\]: .*and spec.template.metadata.labels\[a\]`,
		`template: {metadata: {labels: {a/b/c: x}}}`:                                                                `labels\[a/b/c\]: .*at most one prefix`,
		`template: {metadata: {annotations: {"a b": x}}}`:                                                           `annotations\[a b\]`,
		`template: {metadata: {annotations: {Example.com/a: "any text"}}}`:                                          "",
		`template: {spec: {taints: [{key: a, value: b/c, effect: NoSchedule}]}}`:                                    `taints\[0\].value`,
		`template: {spec: {taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoExecute}]}}`:                   "",
		`template: {spec: {taints: [{key: a, effect: NoSchedule}], startupTaints: [{key: a, effect: NoSchedule}]}}`: `startupTaints\[0\]: .*also at spec.template.spec.taints\[0\]`,
		`template: {spec: {nodeClassRef: {name: ` + strings.Repeat("c", 64) + `}}}`:                                 `nodeClassRef.name`,
	} {
		t.Run(spec, func(t *testing.T) {
			pool := fixture.Pool("p")
			require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &pool.Spec))
			if want == "" {
				require.Empty(t, check(t, pool))
			} else {
				require.Regexp(t, want, check(t, pool))
			}
		})
	}
	require.Contains(t, check(t, fixture.Pool(strings.Repeat("p", 64))), "metadata.name")
}

func TestCheckCountsTheRequirementsOfAClaim(t *testing.T) {
	withLabels := func(count int, replicas *int64) *karpenterv1beta1.OpenshiftNodePool {
		pool := fixture.Pool("p")
		pool.Spec.Replicas, pool.Spec.Template.Metadata.Labels = replicas, map[string]string{}
		for i := range count {
			pool.Spec.Template.Metadata.Labels[fmt.Sprint("label-", i)] = "x"
		}
		return pool
	}
	require.Empty(t, check(t, withLabels(97, new(int64(1)))))
	require.Contains(t, check(t, withLabels(98, new(int64(1)))), "101 requirements")
	require.Empty(t, check(t, withLabels(95, nil)))
	require.Contains(t, check(t, withLabels(96, nil)), "remove 1")
}
