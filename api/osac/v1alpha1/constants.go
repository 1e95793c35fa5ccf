package v1alpha1

// Condition types that the hub's operator sets.
const (
	ConditionAllocated                   = "Allocated"
	ConditionAvailable                   = "Available"
	ConditionProvisionTemplateComplete   = "ProvisionTemplateComplete"
	ConditionDeprovisionTemplateComplete = "DeprovisionTemplateComplete"
	ConditionPowerSynced                 = "PowerSynced"
)

// Reasons that the hub's operator gives.
const (
	ReasonProgressing      = "Progressing"
	ReasonSucceeded        = "Succeeded"
	ReasonFailed           = "Failed"
	ReasonTemplateFailed   = "TemplateFailed"
	ReasonPowerOn          = "PowerOn"
	ReasonPowerOff         = "PowerOff"
	ReasonCompleted        = "Completed"
	ReasonIronicAPIFailure = "IronicAPIFailure"
	ReasonPowerSyncFailed  = "PowerSyncFailed"
	// ReasonRetrying is what a hub with selectors alone says for ReasonTemplateFailed.
	ReasonRetrying = "Retrying"
	// ReasonPowerSyncRequired says that a hub with selectors alone will look at the power again. It is no failure.
	ReasonPowerSyncRequired = "PowerSyncRequired"
)

// TemplateNoop is the template that provisions nothing.
const TemplateNoop = "noop"

// Metadata that ties an instance to the order that it fulfils.
const (
	// LabelOrderID holds the UID that the order had when it was placed, on the instance and on its user-data Secret.
	LabelOrderID = "osac.openshift.io/baremetalinstance-uuid"
	// AnnotationTenant holds the tenant's name.
	AnnotationTenant = "osac.openshift.io/tenant"
)
