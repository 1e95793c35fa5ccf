package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/programs"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// BenchmarkPlan runs the command as a process of its own, on 1,000 pools with 10 claims each, of which it edits every tenth.
func BenchmarkPlan(b *testing.B) {
	objects := []runtime.Object{simulate.NodeClass("default", "rhel-9")}
	var before, after []string
	for i := range 1000 {
		manifest := strings.Replace(ec2Pool(fmt.Sprint("p", i), "", ""), "replicas: 1", "replicas: 10", 1)
		objects, before = append(objects, storedFleet(b, manifest)...), append(before, manifest)
		if i%10 == 0 {
			manifest = strings.Replace(manifest, "nodeClassRef", "expireAfter: 1h, nodeClassRef", 1)
		}
		after = append(after, manifest)
	}
	cluster := fakecluster.Start(b, fakecluster.Options{CRDs: simulate.KarpenterCRDs(), Objects: objects})
	folder := b.TempDir()
	for name, text := range map[string][]byte{
		"before.yaml": []byte(together(before...)), "after.yaml": []byte(together(after...)),
	} {
		require.NoError(b, os.WriteFile(filepath.Join(folder, name), text, 0o600))
	}

	program := testenv.Must(programs.Build(b.Context(), "cmd/ironpool"))(b)
	for _, flag := range []string{"--kubeconfig=" + cluster.Serve(b), "--offline"} {
		b.Run(strings.Split(flag, "=")[0], func(b *testing.B) {
			var spent time.Duration
			for b.Loop() {
				command := exec.CommandContext(b.Context(), program, "plan", "-f", "after.yaml", "--base", "before.yaml", "--fail-on", "none", flag)
				command.Dir = folder
				out, err := command.CombinedOutput()
				require.NoError(b, err, "%.2000s", out)
				require.Equal(b, 100, strings.Count(string(out), "ReplacesNodes"))
				spent += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
			}
			b.ReportMetric(spent.Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}

// storedFleet returns a pool as Flux has applied it, its NodePool and its claims.
func storedFleet(b *testing.B, manifest string) []runtime.Object {
	pool := testenv.Decode[karpenterv1beta1.OpenshiftNodePool](b, manifest)
	const applied = `{"f:spec":{"f:replicas":{},"f:template":{"f:spec":{"f:nodeClassRef":{"f:group":{},"f:kind":{},"f:name":{}}}}}}`
	pool.UID, pool.ManagedFields = uuid.NewUUID(), []metav1.ManagedFieldsEntry{{
		Manager: gitops.FluxManager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: pool.APIVersion, FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(applied),
	}}
	nodePool := testenv.Must(karpenter.ToNodePool(pool, karpenter.Machine{}))(b)
	nodePool.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(pool, pool.GroupVersionKind())}
	objects := []runtime.Object{pool, nodePool}
	for i := range 10 {
		claim := fixture.Claim(i)
		claim.Name, claim.UID, claim.Status.Conditions = fmt.Sprint(pool.Name, "-", i), uuid.NewUUID(), nil
		claim.Labels = labels.Merge(claim.Labels, labels.Merge(nodePool.Spec.Template.Labels, labels.Set{karpv1.NodePoolLabelKey: pool.Name}))
		claim.Annotations = map[string]string{karpv1.NodePoolHashAnnotationKey: nodePool.Hash(), karpv1.NodePoolHashVersionAnnotationKey: karpv1.NodePoolHashVersion}
		objects = append(objects, claim)
	}
	return objects
}
