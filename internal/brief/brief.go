// Package brief shortens errors for places that limit their length.
package brief

import "strings"

// Error returns an error's text, short enough for a condition or an Event.
func Error(err error) string {
	const limit = 1000
	if text := err.Error(); len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return err.Error()
}
