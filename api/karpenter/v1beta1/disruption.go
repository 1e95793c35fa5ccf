package v1beta1

// Disruption says when Karpenter may remove or replace a pool's nodes.
type Disruption struct {
	// consolidateAfter is how long a node's pods must stay the same before it may be
	// consolidated, or "Never". Defaults to 0s. A static pool ignores it.
	// +optional
	// +kubebuilder:default="0s"
	// +kubebuilder:validation:Pattern=`^(([0-9]+(s|m|h))+|Never)$`
	ConsolidateAfter Duration `json:"consolidateAfter,omitempty"`

	// consolidationPolicy says which nodes may be consolidated: WhenEmpty (those with no
	// workload), WhenEmptyOrUnderutilized (any that cost more than needed; the default) or
	// Balanced (those whose saving outweighs the disruption).
	// +optional
	// +kubebuilder:default=WhenEmptyOrUnderutilized
	ConsolidationPolicy ConsolidationPolicy `json:"consolidationPolicy,omitempty"`

	// budgets limit how many nodes are disrupted at once; the strictest active one counts.
	// At most 50. Unset means one budget of 10%. An empty list means no limit, which the
	// apply builders cannot say: give them one budget of 100% instead.
	// +optional
	// +listType=atomic
	// +kubebuilder:default={{nodes: "10%"}}
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:XValidation:rule="self.all(x, has(x.schedule) == has(x.duration))",message="schedule and duration must be set together"
	Budgets []Budget `json:"budgets,omitzero"`
}

// Budget limits how many of a pool's nodes are disrupted at once.
type Budget struct {
	// reasons are the disruptions that the budget limits: Underutilized, Empty, Drifted or Unhealthy.
	// Unhealthy is for node repair, and needs Karpenter 1.15 or later.
	// Unset means all of them; an empty list means none.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=50
	Reasons []DisruptionReason `json:"reasons,omitzero"`

	// nodes is a number of nodes, or a percentage of the pool rounded up. Defaults to 10%.
	// +required
	// +kubebuilder:default="10%"
	// +kubebuilder:validation:Pattern=`^((100|[0-9]{1,2})%|[0-9]+)$`
	Nodes string `json:"nodes,omitempty"`

	// schedule is a cron expression, in UTC, for when the budget becomes active.
	// It needs duration. A budget with neither is always active.
	// +optional
	// +kubebuilder:validation:Pattern=`^(@(annually|yearly|monthly|weekly|daily|midnight|hourly))|((.+)\s(.+)\s(.+)\s(.+)\s(.+))$`
	Schedule string `json:"schedule,omitempty"`

	// duration is how long the budget stays active each time, in hours and minutes. It needs schedule.
	// +optional
	// +kubebuilder:validation:Pattern=`^((([0-9]+(h|m))|([0-9]+h[0-9]+m))(0s)?)$`
	Duration Duration `json:"duration,omitempty"`
}

// ConsolidationPolicy says which nodes may be consolidated.
//
// +kubebuilder:validation:Enum=WhenEmpty;WhenEmptyOrUnderutilized;Balanced
type ConsolidationPolicy string

// The consolidation policies.
const (
	ConsolidationPolicyWhenEmpty                ConsolidationPolicy = "WhenEmpty"
	ConsolidationPolicyWhenEmptyOrUnderutilized ConsolidationPolicy = "WhenEmptyOrUnderutilized"
	ConsolidationPolicyBalanced                 ConsolidationPolicy = "Balanced"
)

// DisruptionReason is why Karpenter disrupts a node.
//
// +kubebuilder:validation:Enum=Underutilized;Empty;Drifted;Unhealthy
type DisruptionReason string

// The reasons that a Budget can limit.
const (
	DisruptionReasonUnderutilized DisruptionReason = "Underutilized"
	DisruptionReasonEmpty         DisruptionReason = "Empty"
	DisruptionReasonDrifted       DisruptionReason = "Drifted"
	DisruptionReasonUnhealthy     DisruptionReason = "Unhealthy"
)
