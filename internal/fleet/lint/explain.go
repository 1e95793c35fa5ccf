package lint

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ironpool-dev/ironpool/internal/server/offline"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// maxEntries bounds the search for the entry that breaks a rule, which validates the object once for each.
const maxEntries = 100

const (
	adviceQuantity = "write a number with at most a suffix, such as 500m, 100G or 100Gi"
	adviceValue    = "write up to 63 letters, digits, '-', '_' and '.', starting and ending with a letter or digit"
)

// advice replaces a pattern in an error, by the end of the field's path. The first that matches counts.
var advice = []struct {
	at   *regexp.Regexp
	text string
}{
	{regexp.MustCompile(`^spec\.limits[.[]`), adviceQuantity},
	{regexp.MustCompile(`[tT]aints\[\d+\]\.value$`), adviceValue + ", or leave value out"},
	{regexp.MustCompile(`\.labels[.[]|\.values(\[\d+\])?$`), adviceValue},
	{regexp.MustCompile(`\.key$`), "write a name of letters, digits, '-', '_' and '.', after at most one prefix such as example.com/"},
	{regexp.MustCompile(`\.(expireAfter|consolidateAfter)$`), "write whole hours, minutes and seconds, such as 720h or 1h30m, or Never"},
	{regexp.MustCompile(`\.terminationGracePeriod$`), "write whole hours, minutes and seconds, such as 48h or 1h30m"},
	{regexp.MustCompile(`\.duration$`), "write whole hours and minutes, such as 8h or 1h30m"},
	{regexp.MustCompile(`\.nodes$`), `write a number or a percentage up to 100, in quotes, such as "5" or "10%"`},
	{regexp.MustCompile(`\.schedule$`), "write minute, hour, day, month and weekday, such as 0 9 * * 1-5, or a word such as @daily"},
	{regexp.MustCompile(`\.group$`), "write the group alone, with no /version"},
	{regexp.MustCompile(`\.timeAdded$`), "write a time such as 2026-01-02T03:04:05Z, or leave it out"},
	{regexp.MustCompile(`\.templateID$`), "write letters, digits, '_' and '.', starting with a letter or '_'"},
	{
		regexp.MustCompile(`\.(name|defaultStream)$`),
		"write lower-case letters, digits, '-' and '.', starting and ending with a letter or digit",
	},
}

// explain turns the server's errors into ones that name the entry at fault and say what to write.
func explain(document manifest.Document, sent *unstructured.Unstructured, errs field.ErrorList) (faults manifest.Errors) {
	said := sets.New[string]()
	for _, err := range errs {
		if err.Field == "<nil>" {
			isSummary := strings.Contains(err.Detail, " must validate ") || strings.HasPrefix(err.Detail, "Checked value ") ||
				strings.HasPrefix(err.Detail, "some validation rules were not checked")
			if len(errs) == 1 || !isSummary {
				faults = append(faults, document.ErrorAt("", errors.New(err.Detail)))
			}
			continue
		}
		for _, at := range culprits(sent, err) {
			// One wrong value often breaks several rules. Those of the scale subresource start their paths with a dot.
			if !said.Has(strings.TrimPrefix(at, ".")) {
				faults = append(faults, document.ErrorAt(at, errors.New(reword(sent, err, at))))
			}
			value, _ := valueAt(sent, at)
			if _, isObject := value.(map[string]any); !isObject || at != err.Field {
				said.Insert(at)
			}
		}
	}
	return faults
}

func reword(sent *unstructured.Unstructured, err *field.Error, at string) string {
	if err.Detail == "unknown field" {
		return err.Detail
	}
	value, _ := valueAt(sent, at)
	detail := err.Detail
	if _, message, failed := strings.Cut(detail, " evaluating rule: "); failed {
		detail = message
	}
	detail, _, _ = strings.Cut(detail, ", regex used for validation")
	if detail != err.Detail && strings.Count(detail, "(") > strings.Count(detail, ")") {
		detail += ")"
	}
	if _, isFraction := value.(float64); isFraction && strings.HasPrefix(at, "spec.limits") {
		return fmt.Sprintf(`a fraction needs quotes: write "%v"`, value)
	}
	if text, isText := value.(string); isText && strings.Contains(detail, "must be of type integer") {
		if _, err := strconv.Atoi(text); err == nil {
			return "a number takes no quotes: write " + text
		}
	}
	for _, known := range advice {
		if strings.Contains(detail, " should match '") && known.at.MatchString(at) {
			detail = known.text
		}
	}
	if at == err.Field {
		reworded := *err
		reworded.Detail = detail
		return reworded.ErrorBody()
	}
	if entry, encodeErr := json.Marshal(value); encodeErr == nil {
		detail = fmt.Sprintf("%.200s: %s", entry, detail)
	}
	if strings.Contains(detail, " reserved") {
		detail += ": use a key in a domain of your own"
	}
	return detail
}

// culprits finds the entries of a list or a map that break a rule about the whole of it, by trying each alone.
func culprits(sent *unstructured.Unstructured, err *field.Error) (found []string) {
	alone := map[string]any{}
	switch whole, _ := valueAt(sent, err.Field); whole := whole.(type) {
	case []any:
		for i, entry := range whole {
			alone[fmt.Sprintf("%s[%d]", err.Field, i)] = []any{entry}
		}
	case map[string]any:
		for key, entry := range whole {
			if _, isText := entry.(string); isText && (strings.HasSuffix(err.Field, "labels") || strings.HasSuffix(err.Field, "tags")) {
				alone[fmt.Sprintf("%s[%s]", err.Field, key)] = map[string]any{key: entry}
			}
		}
	}
	if err.Type != field.ErrorTypeInvalid || len(alone) > maxEntries || strings.Contains(err.Field, "[") {
		return []string{err.Field}
	}
	for _, at := range slices.Sorted(maps.Keys(alone)) {
		trial := sent.DeepCopy()
		if unstructured.SetNestedField(trial.Object, alone[at], strings.Split(err.Field, ".")...) != nil {
			break
		}
		_, errs := offline.Create(trial)
		if slices.ContainsFunc(errs, func(again *field.Error) bool { return again.Field == err.Field && ruleOf(again) == ruleOf(err) }) {
			found = append(found, at)
		}
	}
	if len(found) == 0 {
		return []string{err.Field}
	}
	return found
}

func ruleOf(err *field.Error) string {
	parts := strings.Split(err.Detail, " evaluating rule: ")
	return parts[len(parts)-1]
}

// valueAt follows a path such as spec.taints[0].key or spec.limits.nvidia.com/gpu.
func valueAt(object *unstructured.Unstructured, path string) (value any, found bool) {
	for value = object.Object; path != ""; {
		path = strings.TrimPrefix(path, ".")
		entries, _ := value.(map[string]any)
		if whole, has := entries[path]; has {
			return whole, true
		}
		step, rest := path, ""
		if inner, isIndex := strings.CutPrefix(path, "["); isIndex {
			step, rest, _ = strings.Cut(inner, "]")
		} else if end := strings.IndexAny(path, ".["); end >= 0 {
			step, rest = path[:end], path[end:]
		}
		items, isList := value.([]any)
		if index, err := strconv.Atoi(step); isList && err == nil && index >= 0 && index < len(items) {
			value = items[index]
		} else if value, found = entries[step]; !found {
			return nil, false
		}
		path = rest
	}
	return value, true
}
