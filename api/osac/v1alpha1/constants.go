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
)

// Metadata that ties an instance to the order that it fulfils.
const (
	// LabelOrderID holds the order's UID, on the instance and on its user-data Secret.
	LabelOrderID = "osac.openshift.io/baremetalinstance-uuid"
	// AnnotationTenant holds the tenant's name.
	AnnotationTenant = "osac.openshift.io/tenant"
)
