package decision

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

// AnnotationRecord holds a pool's Record as JSON. A backup keeps annotations, while it drops the status.
const AnnotationRecord = karpenterv1beta1.GroupName + "/record"

// maxTemplates keeps the annotation small. The additions of an older template can still be guessed.
const maxTemplates = 8

// Record is what the controller must remember of a pool, even if its status and its NodePool are lost.
type Record struct {
	// Name is the pool's, so that a copy of its manifest under another name starts anew.
	Name string `json:"name"`
	// UID is the pool's. Another one shows that the pool was restored from a backup.
	UID types.UID `json:"uid"`
	// AwaitsNodes says that the pool was restored, and has had no claim since. Its claims may be yet to come back.
	AwaitsNodes bool `json:"awaitsNodes,omitempty"`
	// Running and Release are copies of the status's stream and release.
	Running string `json:"running,omitempty"`
	Release string `json:"release,omitempty"`
	// Stream is the one that the pool last resolved to.
	Stream string `json:"stream,omitempty"`
	// OwnBootImages says that its derived class has the boot images of the controller's namespace.
	OwnBootImages bool `json:"ownBootImages,omitempty"`
	// Templates are the NodePool's present one, and then each earlier one that a claim still has.
	Templates []Template `json:"templates,omitempty"`
}

// Template is a NodePool's template, as far as it does not follow from the pool's spec.
type Template struct {
	// Hash is Karpenter's, which each claim carries too.
	Hash string `json:"hash"`
	Additions
	// BeforeUpgrade says that an upgrade of the cluster has outdated it, so that no undo may go back to it.
	BeforeUpgrade bool `json:"beforeUpgrade,omitempty"`
}

// recordOf reads a pool's record. A pool that is new, or of format 1 or 2, has no templates in it.
func recordOf(pool *karpenterv1beta1.OpenshiftNodePool) (Record, error) {
	text, found := pool.Annotations[AnnotationRecord]
	if !found {
		return recordOfFormat2(pool), nil
	}
	var record Record
	if err := json.Unmarshal([]byte(text), &record); err != nil {
		cause := fmt.Errorf("the annotation %s is damaged, so restore it or remove it: %w", AnnotationRecord, err)
		return Record{}, &Blocked{Reason: karpenterv1beta1.ReasonUnreadable, Cause: cause}
	}
	if record.Name != pool.Name {
		return Record{}, nil
	}
	record.AwaitsNodes = record.AwaitsNodes || record.UID != pool.UID
	return record, nil
}

// lastTemplate returns the template that the pool's nodes were last launched from. If the NodePool is missing, as when
// the pool is restored before it, the record tells.
func (s situation) lastTemplate() Template {
	if s.NodePool != nil {
		return s.templateOf(s.NodePool)
	}
	if len(s.record.Templates) > 0 {
		return s.record.Templates[0]
	}
	return Template{}
}

func (s situation) templateOf(nodePool *karpv1.NodePool) Template {
	return Template{Hash: nodePool.Hash(), Additions: additionsOf(nodePool, s.Pool)}
}

// template returns the recorded template that has a hash.
func (r Record) template(hash string) (Template, bool) {
	i := slices.IndexFunc(r.Templates, func(template Template) bool { return template.Hash == hash })
	if i < 0 {
		return Template{}, false
	}
	return r.Templates[i], true
}

// nextRecord returns the record that goes with the next NodePool.
func (s situation) nextRecord(boot Boot, next *karpv1.NodePool) Record {
	record := Record{
		Name:          s.Pool.Name,
		UID:           s.Pool.UID,
		AwaitsNodes:   s.record.AwaitsNodes && len(s.Claims) == 0,
		Running:       s.fleet.observed,
		Release:       cmp.Or(boot.release, s.lastRelease()),
		Stream:        cmp.Or(boot.Machine.Stream, s.fleet.observed, s.record.Stream),
		OwnBootImages: boot.ownImages,
		Templates:     []Template{s.templateOf(next)},
	}
	for _, earlier := range append([]Template{s.last}, s.record.Templates...) {
		earlier.BeforeUpgrade = earlier.BeforeUpgrade || (boot.Decider != ClassDecides && boot.release != "" && s.wasUpgraded())
		_, listed := record.template(earlier.Hash)
		if !listed && earlier.Hash != "" && (record.AwaitsNodes || s.fleet.hasClaimOf(earlier)) {
			record.Templates = append(record.Templates, earlier)
		}
	}
	record.Templates = record.Templates[:min(len(record.Templates), maxTemplates)]
	return record
}

// lastRelease returns the cluster's version when the pool was last rendered, or "".
func (s situation) lastRelease() string {
	return cmp.Or(s.Pool.Status.Release, s.record.Release)
}
