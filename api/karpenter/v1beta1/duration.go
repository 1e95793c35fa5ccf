package v1beta1

import (
	"fmt"
	"math"
	"time"
)

// Duration is a length of time in whole hours, minutes and seconds, such as "720h" or "1h30m".
// It is a string, so it keeps its spelling, and the empty one is unset.
//
// +kubebuilder:validation:XValidation:rule="self == 'Never' || duration(self) >= duration('0s')",message="must be in hours, minutes and seconds, such as 1h30m, and under 292 years"
type Duration string

// Never turns off expiry or consolidation.
const Never Duration = "Never"

// DurationOf spells d as a Duration. The API has no fractions, so it rounds to whole seconds.
// The longest time.Duration is Never, as in Parse. The server refuses a negative one.
func DurationOf(d time.Duration) Duration {
	if d = d.Round(time.Second); d == math.MaxInt64 {
		return Never
	}
	return Duration(d.String())
}

// Parse returns the length of d. For Never that is the longest time.Duration.
// An unset Duration is an error, since its meaning is the server's default.
func (d Duration) Parse() (time.Duration, error) {
	if d == Never {
		return math.MaxInt64, nil
	}
	length, err := time.ParseDuration(string(d))
	if err != nil {
		return 0, fmt.Errorf("parse duration: %w", err)
	}
	return length, nil
}
