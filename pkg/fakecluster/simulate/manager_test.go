package simulate

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ironpool-dev/ironpool/internal/server/ec2"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func TestTheCacheFillsIfKarpenterAsksForClassesFirst(t *testing.T) {
	cluster := fakecluster.Start(t, fakecluster.Options{CRDs: KarpenterCRDs()})
	ctx := withKarpenterOptions(testenv.Context(t), KarpenterOptions{})
	cache := testenv.Must(newManager(ctx, cluster.Config(), KarpenterOptions{}))(t).GetCache()

	testenv.Must(cache.GetInformer(ctx, ec2.NewObject()))(t)
	testenv.Background(t, cache.Start)
	require.True(t, cache.WaitForCacheSync(ctx))
}
