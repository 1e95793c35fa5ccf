package decision

import karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"

// Blocked says why a pool's spec is not rendered. It becomes the Ready condition, and the NodePool stays as it is.
type Blocked struct {
	Reason string
	Cause  error
	// Retry is set when no watch would tell that the cause has gone.
	Retry bool
}

func (b *Blocked) Error() string { return b.Cause.Error() }

// invalid blocks a pool whose stream or config cannot be used.
func invalid(cause error) error {
	return &Blocked{Reason: karpenterv1beta1.ReasonValidationFailed, Cause: cause}
}
