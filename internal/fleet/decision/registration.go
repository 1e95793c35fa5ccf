package decision

import (
	"time"

	"github.com/awslabs/operatorpkg/status"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
)

// registrationGrace is longer than a sound machine takes to join. Karpenter gives one up after 15 minutes.
const registrationGrace = 5 * time.Minute

// unregisteredSince returns when the first claim of the present template was launched, if none of them has registered.
func (o Outcome) unregisteredSince() (since time.Time, waiting bool) {
	if o.Stored == nil {
		return time.Time{}, false
	}
	judge := drift.Against(o.Stored)
	for _, claim := range o.Fleet.claims {
		if judge.IsOutdated(claim) {
			continue
		}
		conditions := claim.StatusConditions(status.WithObservedOnly())
		if conditions.IsTrue(karpv1.ConditionTypeRegistered) {
			return time.Time{}, false
		}
		launched := conditions.Get(karpv1.ConditionTypeLaunched)
		if launched.IsTrue() && (!waiting || launched.LastTransitionTime.Time.Before(since)) {
			since, waiting = launched.LastTransitionTime.Time, true
		}
	}
	return since, waiting
}

// RecheckAfter returns the time after which the status changes though no object does, or 0.
func (o Outcome) RecheckAfter() time.Duration {
	since, waiting := o.unregisteredSince()
	if !waiting {
		return 0
	}
	return max(0, registrationGrace-o.Now.Sub(since))
}

// failsToRegister says whether the pool's machines have had their time, or Karpenter has given up earlier ones.
func (o Outcome) failsToRegister() bool {
	if _, waiting := o.unregisteredSince(); !waiting {
		return false
	}
	healthy := o.Stored.StatusConditions(status.WithObservedOnly()).Get(karpv1.ConditionTypeNodeRegistrationHealthy)
	return o.RecheckAfter() == 0 || healthy.IsFalse()
}

func (o Outcome) unregisteredMessage() string {
	const seen = "its new machines have launched, and none has registered as a Node"
	if o.Decider == DerivedClassDecides {
		return seen + ". If that lasts, the likely cause is that nothing approves their certificates: " +
			"OpenShift approves those only for a node that has a Machine. See 'oc get csr'"
	}
	return seen + ". If that lasts, check that their certificates are approved, and their user data and network"
}
