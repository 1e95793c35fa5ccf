package convert

import "strings"

// Message returns an error's text, short enough for a condition or an Event.
func Message(err error) string {
	const limit = 1000
	if text := err.Error(); len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return err.Error()
}
