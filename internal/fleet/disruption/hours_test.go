package disruption

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

func TestWindowsAreWhenKarpenterHasABudgetInForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, schedule := range []string{"@daily", "0 9 * * mon-fri", "30 */6 * * *", "0 0 1,15 * *", "0 0 * 1-11 *", "0 0 29 2 *", "0 0 30 2 *"} {
		for _, duration := range []time.Duration{90 * time.Minute, 9 * time.Hour, 100 * time.Hour} {
			budget := karpv1.Budget{Schedule: &schedule, Duration: &metav1.Duration{Duration: duration}}
			found := windows(budget, epoch, year)
			for range 300 {
				now := epoch.Add(time.Duration(random.Int64N(int64(year))))
				want, err := budget.IsActive(clocktesting.NewFakeClock(now))
				require.NoError(t, err)
				got := slices.ContainsFunc(found, func(window span) bool { return !now.Before(window.from) && now.Before(window.to) })
				require.Equal(t, want, got, "%s for %s at %s", schedule, duration, now)
			}
		}
	}
}
