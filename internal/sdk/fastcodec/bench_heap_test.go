package fastcodec_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

// BenchmarkReplayedHeap finds how much heap a decoder can save without sharing anything that can be changed.
// A deep copy is that limit: it has no spare capacity, and its strings cost nothing since they are the original's.
func BenchmarkReplayedHeap(b *testing.B) {
	var body strings.Builder
	for i := range listLength {
		identity := strings.NewReplacer("the-name", fmt.Sprint("pool-", i), "the-uid", fmt.Sprintf("%036d", i), "the-version", fmt.Sprint(i+1))
		body.WriteString(event("ADDED", identity.Replace(realPool(b, i))))
	}
	config := serving(200, []byte(body.String()))
	decode := func(cs versioned.Interface) (pools []*karpenterv1beta1.OpenshiftNodePool) {
		for added := range testenv.Must(cs.KarpenterV1beta1().OpenshiftNodePools().Watch(b.Context(), metav1.ListOptions{}))(b).ResultChan() {
			pools = append(pools, added.Object.(*karpenterv1beta1.OpenshiftNodePool))
		}
		return pools
	}
	heapOf := func(build func() []*karpenterv1beta1.OpenshiftNodePool) float64 {
		collect()
		before := use(b).heap
		pools := build()
		collect()
		after := use(b).heap
		require.Len(b, pools, listLength)
		return after - before
	}

	stockClient, fastClient := stockClientset(b, config, poolKind.GroupVersion()), testenv.Must(ironpool.NewForConfig(config))(b)
	originals := decode(stockClient)
	theirs := heapOf(func() []*karpenterv1beta1.OpenshiftNodePool { return decode(stockClient) })
	ours := heapOf(func() []*karpenterv1beta1.OpenshiftNodePool { return decode(fastClient) })
	limit := heapOf(func() (copies []*karpenterv1beta1.OpenshiftNodePool) {
		for _, pool := range originals {
			copies = append(copies, pool.DeepCopy())
		}
		return copies
	})
	runtime.KeepAlive(originals)
	runtime.KeepAlive(config)
	b.ReportMetric(theirs/ours, "heap-x")
	b.ReportMetric(theirs/limit, "limit-heap-x")
	b.ReportMetric(0, "ns/op")
}
