package v1alpha1

import "encoding/json"

// MarshalJSON sends `primary: false` on each of several network attachments, as an older hub needs,
// and leaves it out on a lone one, where a hub with selectors alone refuses it.
func (a NetworkAttachments) MarshalJSON() ([]byte, error) {
	if len(a) <= 1 {
		return json.Marshal([]NetworkAttachment(a))
	}
	type attachment struct {
		NetworkAttachment
		Primary bool `json:"primary"`
	}
	var spelled []attachment
	for _, each := range a {
		spelled = append(spelled, attachment{each, each.Primary})
	}
	return json.Marshal(spelled)
}
