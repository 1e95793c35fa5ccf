package simulate

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// instance is a BareMetalInstance as the operator knows it. It shares nothing with our API types,
// so that a mistake in those cannot hide here.
type instance struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		HostType string `json:"hostType"`
		Selector struct {
			HostSelector map[string]string `json:"hostSelector"`
		} `json:"selector"`
		ExternalHostID     string `json:"externalHostID"`
		ExternalHostName   string `json:"externalHostName"`
		HostClass          string `json:"hostClass"`
		TemplateID         string `json:"templateID"`
		TemplateParameters string `json:"templateParameters"`
		RunStrategy        string `json:"runStrategy"`
		RestartTrigger     int64  `json:"restartTrigger"`
	} `json:"spec"`
	Status struct {
		Phase                string             `json:"phase,omitempty"`
		Conditions           []metav1.Condition `json:"conditions,omitempty"`
		DesiredConfigVersion string             `json:"desiredConfigVersion,omitempty"`
		ProvisioningJobs     []job              `json:"provisioningJobs,omitempty"`
		Jobs                 []job              `json:"jobs,omitempty"`
		RunStrategy          string             `json:"runStrategy,omitempty"`
		RestartTrigger       int64              `json:"restartTrigger,omitempty"`
	} `json:"status"`
}

type job struct {
	JobID         string      `json:"jobID"`
	Type          string      `json:"type"`
	Timestamp     metav1.Time `json:"timestamp"`
	State         string      `json:"state"`
	Message       string      `json:"message,omitempty"`
	ConfigVersion string      `json:"configVersion,omitempty"`
}

func (i instance) clone() instance {
	i.Finalizers = slices.Clone(i.Finalizers)
	i.Status.Conditions = slices.Clone(i.Status.Conditions)
	i.Status.ProvisioningJobs, i.Status.Jobs = slices.Clone(i.Status.ProvisioningJobs), slices.Clone(i.Status.Jobs)
	return i
}

// host is a machine, with what is under way on it.
type host struct {
	Host
	// job has the inputs of the running job.
	job struct{ templateID, parameters string }
	// failures counts the jobs that have failed in a row. None is started before retryAt.
	failures int
	retryAt  time.Time
	// switching says that the power is on its way to the other state.
	switching bool
	rebooting bool
}

const (
	inventoryFinalizer  = "osac.openshift.io/inventory"
	managementFinalizer = "osac.openshift.io/baremetalinstance"

	allocated = "Allocated"
	template  = "ProvisionTemplateComplete"
	power     = "PowerSynced"

	maxJobs = 10
)

// pass is one reconcile of the operator. It changes either the status or the rest, and removes no condition.
type pass struct {
	options HubOptions
	instance
	host host
}

func (p *pass) run() {
	switch {
	case p.DeletionTimestamp != nil && p.Status.Phase != "Deleting":
		p.Status.Phase = "Deleting"
	case p.DeletionTimestamp != nil:
		p.Finalizers = slices.DeleteFunc(p.Finalizers, func(f string) bool { return f == inventoryFinalizer || f == managementFinalizer })
	case p.Spec.HostClass == "":
		p.allocate()
	case !slices.Contains(p.Finalizers, managementFinalizer):
		p.Finalizers = append(p.Finalizers, managementFinalizer)
	case !meta.IsStatusConditionTrue(p.Status.Conditions, allocated):
		p.report("Progressing", allocated, metav1.ConditionTrue, "Allocated", "")
	case p.Spec.TemplateID == "noop" || p.provisioned():
		p.managePower()
	}
}

func (p *pass) report(phase, condition string, status metav1.ConditionStatus, reason, message string) {
	p.Status.Phase = phase
	meta.SetStatusCondition(&p.Status.Conditions, metav1.Condition{Type: condition, Status: status, Reason: reason, Message: message})
}

func (p *pass) allocate() {
	switch hasHost := p.options.HasHost; {
	case p.Status.Phase == "":
		p.report("Allocating", allocated, metav1.ConditionFalse, "Progressing", "looking for a host")
	case !slices.Contains(p.Finalizers, inventoryFinalizer):
		p.Finalizers = append(p.Finalizers, inventoryFinalizer)
	case p.Spec.ExternalHostID != "":
		p.Spec.HostClass = "openstack"
	case hasHost != nil && !hasHost(p.Spec.HostType, p.Spec.Selector.HostSelector):
		p.report("Failed", allocated, metav1.ConditionFalse, "NoMatchingHosts", "no free host matches")
	default:
		p.Spec.ExternalHostID = "host-" + string(p.UID)
		if p.options.Revision == Newer {
			p.Spec.ExternalHostName = fmt.Sprintf("node-%.8s", p.UID)
		}
	}
}

// provisioned takes the provisioning one step further, and says whether there was none left.
func (p *pass) provisioned() bool {
	inputs := fmt.Appendf(nil, "%d %q", p.options.Revision, []string{p.Spec.ExternalHostID, p.Spec.TemplateID, p.Spec.TemplateParameters})
	p.Status.DesiredConfigVersion = fmt.Sprintf("%.8x", sha256.Sum256(inputs))
	jobs := &p.Status.ProvisioningJobs
	if p.options.Revision == June {
		jobs = &p.Status.Jobs
	}
	if len(*jobs) == 0 {
		p.startJob(jobs)
		return false
	}
	switch latest := &(*jobs)[len(*jobs)-1]; {
	case latest.State == "Pending":
		latest.State, p.Status.Phase = "Running", "Progressing"
		if p.host.failures == 0 { // a failure's reason stays until a job succeeds
			p.report("Progressing", template, metav1.ConditionFalse, "Progressing", "a job is running")
		}
	case latest.State == "Running":
		p.finishJob(latest)
		return latest.State == "Succeeded" // the same pass goes on to the power
	case latest.ConfigVersion != p.Status.DesiredConfigVersion:
		p.startJob(jobs)
	case latest.State == "Succeeded":
		return true
	case time.Now().Before(p.host.retryAt):
		p.Status.Phase = "Progressing"
	default:
		p.startJob(jobs)
	}
	return false
}

// startJob leaves the phase and the conditions as they were.
func (p *pass) startJob(jobs *[]job) {
	p.host.Provisions++
	p.host.job.templateID, p.host.job.parameters = p.Spec.TemplateID, p.Spec.TemplateParameters
	*jobs = append((*jobs)[max(0, len(*jobs)-maxJobs+1):], job{
		JobID:         strconv.Itoa(p.host.Provisions),
		Type:          "provision",
		Timestamp:     metav1.Now(),
		State:         "Pending",
		ConfigVersion: p.Status.DesiredConfigVersion,
	})
}

func (p *pass) finishJob(running *job) {
	var err error
	if p.options.RunTemplate != nil {
		err = p.options.RunTemplate(p.host.job.templateID, p.host.job.parameters)
	}
	if err == nil {
		running.State = "Succeeded"
		p.host.On, p.host.Parameters, p.host.failures = true, p.host.job.parameters, 0
		p.report("Progressing", template, metav1.ConditionTrue, "Succeeded", "")
		return
	}
	running.State, running.Message = "Failed", err.Error()
	p.host.retryAt = time.Now().Add(p.options.Backoff * time.Duration(min(1<<min(p.host.failures, 4), 15)))
	p.host.failures++
	if p.options.Revision == Newer {
		p.report("Progressing", template, metav1.ConditionFalse, "Retrying", "will try again after: "+err.Error())
	} else {
		p.report("Failed", template, metav1.ConditionFalse, "TemplateFailed", err.Error())
	}
}

func (p *pass) managePower() {
	wantsRestart := p.Spec.RestartTrigger != p.Status.RestartTrigger
	switch works := p.options.PowerWorks == nil || p.options.PowerWorks(p.Name); {
	case !works && p.options.Revision == Newer:
		p.report("Progressing", power, metav1.ConditionFalse, "PowerSyncRequired", "cannot read the power state")
	case !works:
		p.report("Failed", power, metav1.ConditionFalse, "IronicAPIFailure", "cannot read the power state")
	case p.host.rebooting:
		p.host.rebooting, p.Status.RestartTrigger = false, p.Spec.RestartTrigger
	case wantsRestart && (p.Spec.RunStrategy == "Halted" || !p.host.On || p.host.switching):
		p.Status.RestartTrigger = p.Spec.RestartTrigger
	case wantsRestart:
		p.host.rebooting = true
		p.host.Reboots++
		p.report("Progressing", power, metav1.ConditionFalse, "Progressing", "restarting")
	case p.host.switching:
		p.host.On, p.host.switching = !p.host.On, false
	case p.Spec.RunStrategy != "" && p.host.On != (p.Spec.RunStrategy == "Always"):
		p.host.switching = true
		p.report("Progressing", power, metav1.ConditionFalse, "Progressing", "switching the power")
	default:
		p.reportPower()
	}
}

// reportPower says Ready only on the pass after a change, as the operator checks once more.
func (p *pass) reportPower() {
	phase, reason := "Ready", "PowerOff"
	if meta.IsStatusConditionFalse(p.Status.Conditions, power) {
		phase = "Progressing"
	}
	if p.Status.RunStrategy = "Halted"; p.host.On {
		p.Status.RunStrategy, reason = "Always", "PowerOn"
	}
	p.report(phase, power, metav1.ConditionTrue, reason, "")
}
