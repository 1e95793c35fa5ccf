package v1beta1_test

import (
	"fmt"
	"math"
	"time"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

func ExampleDuration() {
	fmt.Println(karpenterv1beta1.DurationOf(90*time.Minute+time.Millisecond), karpenterv1beta1.DurationOf(math.MaxInt64))
	for _, duration := range []karpenterv1beta1.Duration{"720h", karpenterv1beta1.Never, ""} {
		fmt.Println(duration.Parse())
	}
	// Output:
	// 1h30m0s Never
	// 720h0m0s <nil>
	// 2562047h47m16.854775807s <nil>
	// 0s parse duration: time: invalid duration ""
}
