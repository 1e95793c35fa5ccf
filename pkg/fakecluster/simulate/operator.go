package simulate

import (
	"crypto/sha256"
	"encoding/json"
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
		InventoryLabels    map[string]string `json:"inventorylabels"`
		PersistentLabels   map[string]string `json:"inventorypersistentlabels"`
		ExternalHostID     string            `json:"externalHostID"`
		ExternalHostName   string            `json:"externalHostName"`
		HostClass          string            `json:"hostClass"`
		TemplateID         string            `json:"templateID"`
		TemplateParameters string            `json:"templateParameters"`
		RunStrategy        string            `json:"runStrategy"`
		RestartTrigger     int64             `json:"restartTrigger"`
		NetworkAttachments []attachment      `json:"networkAttachments"`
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

type attachment struct {
	Interface         string   `json:"interface"`
	SecurityGroupRefs []string `json:"securityGroupRefs"`
	Primary           bool     `json:"primary"`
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
	// image is the imageURL that it was last provisioned with, once deployed is set.
	image    string
	deployed bool
	// failures counts the jobs that have failed in a row. None is started before retryAt.
	failures int
	retryAt  time.Time
	// switching says that the power is on its way to the other state.
	switching bool
	rebooting bool
}

// afterLostWrite returns the machine after a pass whose write has failed. What the operator began is not taken back,
// but it does not know of it, and so begins it again. The operator WithSelectors repeats the write in place of the pass.
func (h host) afterLostWrite(attempted host, revision Revision) host {
	h.switching = h.switching || attempted.switching
	if revision != WithSelectors {
		h.Provisions, h.Reboots = attempted.Provisions, attempted.Reboots
	}
	return h
}

const (
	inventoryFinalizer  = "osac.openshift.io/inventory"
	managementFinalizer = "osac.openshift.io/baremetalinstance"

	allocated = "Allocated"
	template  = "ProvisionTemplateComplete"
	power     = "PowerSynced"
	wiped     = "DeprovisionTemplateComplete"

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
		if p.deprovisioned() {
			p.Finalizers = slices.DeleteFunc(p.Finalizers, func(f string) bool { return f == inventoryFinalizer || f == managementFinalizer })
		}
	case p.Spec.HostClass == "":
		p.allocate()
	case !slices.Contains(p.Finalizers, managementFinalizer):
		p.Finalizers = append(p.Finalizers, managementFinalizer)
	case !meta.IsStatusConditionTrue(p.Status.Conditions, allocated):
		p.report("Progressing", allocated, metav1.ConditionTrue, "Allocated", "")
	case p.options.Revision == WithSelectors && slices.ContainsFunc(p.Spec.NetworkAttachments, attachment.isIncomplete):
		p.Status.Phase = "Failed"
	case p.Spec.TemplateID == "noop" || p.provisioned():
		p.managePower()
	}
}

func (a attachment) isIncomplete() bool { return a.Interface == "" || len(a.SecurityGroupRefs) == 0 }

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
	case p.Spec.ExternalHostID != "" && p.options.Power == Metal3Power:
		p.Spec.HostClass = "metal3"
	case p.Spec.ExternalHostID != "":
		p.Spec.HostClass = "openstack"
	case hasHost != nil && !hasHost(p.Spec.HostType, p.Spec.Selector.HostSelector):
		reason := "Failed"
		if p.options.Revision == WithSelectors {
			reason = "NoMatchingHosts"
		}
		p.report("Failed", allocated, metav1.ConditionFalse, reason, "no free host matches")
	default:
		p.Spec.ExternalHostID = "host-" + string(p.UID)
		if p.options.Revision == WithSelectors {
			p.Spec.ExternalHostName = fmt.Sprintf("node-%.8s", p.UID)
		}
	}
}

// provisioned takes the provisioning one step further, and says whether there was none left.
func (p *pass) provisioned() bool {
	// The operator hashes these as JSON, in which empty labels differ from none, and an empty selector does not.
	inputs := fmt.Appendf(nil, "%d %q %q %#v", p.options.Revision,
		[]string{p.Spec.ExternalHostID, p.Spec.ExternalHostName, p.Spec.HostClass, p.Spec.TemplateID, p.Spec.TemplateParameters},
		p.Spec.Selector.HostSelector, []map[string]string{p.Spec.InventoryLabels, p.Spec.PersistentLabels})
	p.Status.DesiredConfigVersion = fmt.Sprintf("%.8x", sha256.Sum256(inputs))
	jobs := p.jobs()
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

func (p *pass) jobs() *[]job {
	if p.options.Revision == WithoutRestarts {
		return &p.Status.Jobs
	}
	return &p.Status.ProvisioningJobs
}

// deprovisioned takes the wiping of a deleted instance's host one step further, and says whether there was none left.
func (p *pass) deprovisioned() bool {
	jobs := p.jobs()
	if len(*jobs) == 0 || p.Spec.TemplateID == "noop" {
		return true
	}
	switch latest := &(*jobs)[len(*jobs)-1]; {
	case latest.Type != "deprovision" || (latest.State == "Failed" && time.Now().After(p.host.retryAt)):
		*jobs = append((*jobs)[max(0, len(*jobs)-maxJobs+1):], job{JobID: "wipe", Type: "deprovision", Timestamp: metav1.Now(), State: "Running"})
		p.report("Deleting", wiped, metav1.ConditionFalse, "Progressing", "a job is running")
	case latest.State == "Running":
		p.finishWiping(latest)
	default:
		return latest.State == "Succeeded"
	}
	return false
}

// finishWiping leaves the condition as it is after a failure, so only the job tells of that.
func (p *pass) finishWiping(running *job) {
	if p.options.Deprovision != nil {
		if err := p.options.Deprovision(p.Name); err != nil {
			running.State, running.Message = "Failed", err.Error()
			p.host.retryAt = time.Now().Add(p.options.Backoff)
			return
		}
	}
	running.State = "Succeeded"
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
		p.deploy()
		p.report("Progressing", template, metav1.ConditionTrue, "Succeeded", "")
		return
	}
	running.State, running.Message = "Failed", err.Error()
	p.host.retryAt = time.Now().Add(p.options.Backoff * time.Duration(min(1<<min(p.host.failures, 4), 15)))
	p.host.failures++
	if p.options.Revision == WithSelectors {
		p.report("Progressing", template, metav1.ConditionFalse, "Retrying", "will try again after: "+err.Error())
	} else {
		p.report("Failed", template, metav1.ConditionFalse, "TemplateFailed", err.Error())
	}
}

// deploy is what a job that succeeds does to the machine.
func (p *pass) deploy() {
	image := imageOf(p.host.job.parameters)
	leavesItAlone := p.options.Power == Metal3Power && p.host.deployed && p.host.image == image
	p.host.On = p.host.On || !leavesItAlone
	p.host.deployed, p.host.image, p.host.Parameters, p.host.failures = true, image, p.host.job.parameters, 0
}

func imageOf(parameters string) string {
	var named struct {
		ImageURL string `json:"imageURL"`
	}
	_ = json.Unmarshal([]byte(parameters), &named) // Parameters that do not parse name no image.
	return named.ImageURL
}
