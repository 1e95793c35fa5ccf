package gotype

import (
	"bytes"
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"
)

// Decode is the stock decoding of an object, but it takes every time that an API server does.
func Decode(text []byte, into any) error {
	err := kjson.UnmarshalCaseSensitivePreserveInts(text, into)
	if err == nil {
		return nil
	}
	mended, wasMended := Mend(text, reflect.TypeOf(into))
	if !wasMended {
		return err
	}
	reflect.ValueOf(into).Elem().SetZero()
	return kjson.UnmarshalCaseSensitivePreserveInts(mended, into)
}

// Mend respells the times in some JSON that the server's format date-time accepts and metav1.Time does not.
// One such condition would otherwise keep an informer from ever syncing. Text that is no JSON is left as it is.
func Mend(text []byte, goType reflect.Type) (mended []byte, wasMended bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if !json.Valid(text) || decoder.Decode(&value) != nil {
		return text, false
	}
	var m mender
	value = m.mend(value, goType)
	if !m.hasMended {
		return text, false
	}
	mended, err := json.Marshal(value)
	if err != nil {
		return text, false // The caller reports why the text did not decode as it was.
	}
	return mended, true
}

type mender struct{ hasMended bool }

func (m *mender) mend(value any, goType reflect.Type) any {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			value[name] = m.mend(child, Field(goType, name))
		}
	case []any:
		for i, entry := range value {
			value[i] = m.mend(entry, Entry(goType))
		}
	case string:
		if goType == reflect.TypeFor[metav1.Time]() || goType == reflect.TypeFor[*metav1.Time]() {
			respelled := respellTime(value)
			m.hasMended = m.hasMended || respelled != value
			return respelled
		}
	}
	return value
}

// serverTime is how the server reads a time: in any case, with any character before the fraction, and up to a second T.
var serverTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:.\d+)?(Z|[+-]\d\d:\d\d)(?:T|$)`)

func respellTime(text string) string {
	parts := serverTime.FindStringSubmatch(strings.ToUpper(text))
	if parts == nil || isTime(text) {
		return text
	}
	if withZone := parts[1] + parts[2]; isTime(withZone) {
		return withZone
	}
	return parts[1] + "Z" // No zone is that far from UTC.
}

func isTime(text string) bool {
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}
