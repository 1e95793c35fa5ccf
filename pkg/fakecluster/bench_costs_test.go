//go:build realserver

package fakecluster_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// cost is CPU and elapsed time, in milliseconds.
type cost struct{ cpu, elapsed float64 }

func ownCPU(b *testing.B) float64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
}

// childrensCPU is that of the servers which this process has started. It needs Linux.
func childrensCPU(b *testing.B) (total float64) {
	for _, list := range testenv.Must(filepath.Glob("/proc/self/task/*/children"))(b) {
		for child := range strings.FieldsSeq(string(testenv.Must(os.ReadFile(list))(b))) {
			_, afterName, _ := strings.Cut(string(testenv.Must(os.ReadFile("/proc/"+child+"/stat"))(b)), ") ")
			for _, ticks := range strings.Fields(afterName)[11:13] {
				total += 10 * testenv.Must(strconv.ParseFloat(ticks, 64))(b)
			}
		}
	}
	return total
}

func costOf(b *testing.B, times int, cpu func(*testing.B) float64, work func(i int)) cost {
	before, i := cpu(b), 0
	elapsed := milliseconds(times, func() { work(i); i++ })
	return cost{(cpu(b) - before) / float64(times), elapsed}
}

func reportRatio(b *testing.B, name string, base, other cost) {
	b.ReportMetric(base.cpu, "base-cpu-ms")
	b.ReportMetric(base.elapsed, "base-elapsed-ms")
	b.ReportMetric(other.cpu/base.cpu, name+"-cpu-of-base")
	b.ReportMetric(other.elapsed/base.elapsed, name+"-elapsed-of-base")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkCostOfALaterCluster has the first cluster with a large CRD of one's own as its base.
func BenchmarkCostOfALaterCluster(b *testing.B) {
	text := testenv.Must(os.ReadFile("../../api/crds/karpenter.hypershift.openshift.io_openshiftnodepools.yaml"))(b)
	folder := b.TempDir()
	require.NoError(b, os.WriteFile(filepath.Join(folder, "crd.yaml"), bytes.ReplaceAll(text, []byte("karpenter.hypershift.openshift.io"), []byte("own.example.test")), 0o600))
	start := func(options fakecluster.Options, group string) func(int) {
		return func(int) {
			client := core(fakecluster.Start(b, options)).Discovery().RESTClient()
			require.NoError(b, client.Get().AbsPath("/apis", group, "v1beta1/openshiftnodepools").Do(b.Context()).Error())
		}
	}
	start(fakecluster.Options{}, "karpenter.hypershift.openshift.io")(0) // What any first cluster pays is not counted.
	withCRD := start(fakecluster.Options{CRDPaths: []string{folder}}, "own.example.test")
	reportRatio(b, "later", costOf(b, 1, ownCPU, withCRD), costOf(b, 100, ownCPU, withCRD))
}

// BenchmarkCostOfAReadAmongBindings has 30 bindings as its base.
func BenchmarkCostOfAReadAmongBindings(b *testing.B) {
	among := func(count int) cost {
		seeds := []runtime.Object{configMap("default", "c")}
		for i := range count {
			seeds = append(seeds, &rbacv1.RoleBinding{
				ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("b", i)}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"},
				Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: fmt.Sprint("a", i)}},
			})
		}
		cluster := fakecluster.Start(b, fakecluster.Options{Objects: seeds, NoRequestLog: true})
		client := kubernetes.NewForConfigOrDie(cluster.ConfigForServiceAccount("default", "a1")).CoreV1().ConfigMaps("default")
		return costOf(b, 10_000, ownCPU, func(int) { testenv.Must(client.Get(b.Context(), "c", get))(b) })
	}
	reportRatio(b, "3000", among(30), among(3000))
}

func BenchmarkCostOfTheHistory(b *testing.B) {
	client, large := core(fakecluster.Start(b, fakecluster.Options{NoRequestLog: true})).CoreV1().ConfigMaps("default"), configMap("default", "large")
	large.BinaryData = map[string][]byte{"ballast": make([]byte, 100_000)}
	testenv.Must(client.Create(b.Context(), large, create))(b)
	before := heap()
	for i := range 5000 {
		large.Data = map[string]string{"count": fmt.Sprint(i)}
		testenv.Must(client.Update(b.Context(), large, update))(b)
	}
	b.ReportMetric((heap()-before)/(1<<20), "MiB")
}

// BenchmarkCostOfADeployment has the fake as its base. Each side counts its server, its controllers, its stand-in for nodes and the client.
func BenchmarkCostOfADeployment(b *testing.B) {
	deploying := func(config *rest.Config) func(int) {
		config.QPS = -1
		deployments := kubernetes.NewForConfigOrDie(config).AppsV1().Deployments("default")
		watcher := testenv.Must(deployments.Watch(b.Context(), all))(b)
		b.Cleanup(watcher.Stop)
		model, made := testenv.Decode[appsv1.Deployment](b, yamlWorkload("web", "one", "replicas: 3")), 0
		return func(int) {
			made++
			model.Name = fmt.Sprint("web-", made)
			testenv.Must(deployments.Create(b.Context(), model, create))(b)
			for event := range watcher.ResultChan() {
				if seen := event.Object.(*appsv1.Deployment); seen.Name == model.Name && seen.Status.AvailableReplicas == 3 {
					return
				}
			}
		}
	}
	onFake := deploying(fakecluster.Start(b, fakecluster.Options{Workloads: true}).Config())
	onFake(0)
	onServer := deploying(realWorkloads(b).Config)
	onServer(0)
	time.Sleep(5 * time.Second) // The servers finish starting.
	// The sides take turns, so that a busy moment slows both.
	const turns, deployments = 7, 20
	var fakes, servers []cost
	for range turns {
		fakes = append(fakes, costOf(b, deployments, ownCPU, onFake))
		servers = append(servers, costOf(b, deployments, func(b *testing.B) float64 { return ownCPU(b) + childrensCPU(b) }, onServer))
		time.Sleep(time.Second) // The servers finish what is left, which is not counted.
	}
	reportRatio(b, "real", medianByCPU(fakes), medianByCPU(servers))
}

func medianByCPU(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
	return costs[len(costs)/2]
}
