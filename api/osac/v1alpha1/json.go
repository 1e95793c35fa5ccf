package v1alpha1

import "encoding/json"

// MarshalJSON sends `primary: false` on each of several network attachments, as an older hub needs,
// and leaves it out on a lone one, where a newer hub refuses it.
func (s BareMetalInstanceSpec) MarshalJSON() ([]byte, error) {
	type fields BareMetalInstanceSpec // without this method
	if len(s.NetworkAttachments) <= 1 {
		return json.Marshal(fields(s))
	}
	type attachment struct {
		NetworkAttachment
		Primary bool `json:"primary"`
	}
	spelled := struct {
		fields
		NetworkAttachments []attachment `json:"networkAttachments"`
	}{fields: fields(s)}
	for _, each := range s.NetworkAttachments {
		spelled.NetworkAttachments = append(spelled.NetworkAttachments, attachment{each, each.Primary})
	}
	return json.Marshal(spelled)
}
