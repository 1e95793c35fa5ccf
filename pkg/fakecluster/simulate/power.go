package simulate

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (p *pass) managePower() {
	wantsRestart := p.Spec.RestartTrigger != p.Status.RestartTrigger
	switch works := p.options.PowerWorks == nil || p.options.PowerWorks(p.Name); {
	case !works && p.options.Revision == WithSelectors:
		p.report("Progressing", power, metav1.ConditionFalse, "PowerSyncRequired", "cannot read the power state")
	case !works:
		p.report("Failed", power, metav1.ConditionFalse, "IronicAPIFailure", "cannot read the power state")
	case p.host.rebooting:
		p.host.rebooting, p.host.On, p.Status.RestartTrigger = false, true, p.Spec.RestartTrigger
	case wantsRestart && (p.Spec.RunStrategy == "Halted" || p.host.switching):
		p.Status.RestartTrigger = p.Spec.RestartTrigger
	case wantsRestart && (!p.host.On || !p.host.deployed) && p.options.Power == Metal3Power:
		// Metal3 reboots no host that is off or has no image, and the operator waits for the reboot before it looks at the power.
		p.report("Progressing", power, metav1.ConditionFalse, "Progressing", "restarting")
	case wantsRestart:
		p.host.rebooting = true
		p.host.Reboots++
		p.report("Progressing", power, metav1.ConditionFalse, "Progressing", "restarting")
	case p.host.switching:
		p.host.On, p.host.switching = !p.host.On, false
		p.report("Progressing", power, metav1.ConditionFalse, "Progressing", "switching the power")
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
