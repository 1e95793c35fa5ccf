package manifest

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// maxDigits is far above any real quantity. The time to parse one grows with the square of its digits, or with its exponent.
const maxDigits = 100

var (
	errHugeNumber = fmt.Errorf("the number is over the limit of %d digits, or of 3 in its exponent", maxDigits)
	quantityParts = regexp.MustCompile(`^[-+]?([0-9.]+)(?:[eE][-+]?([0-9]+)|[a-zA-Z]{0,2})$`)
	// quantityFields are where Kubernetes, Karpenter and its providers have quantities, or maps of them.
	quantityFields = regexp.MustCompile(`^(limits|requests|hard|overhead|podFixed|capacity|min|max|default|defaultRequest|.*Reserved|eviction.*|.*[sS]ize|sizeLimit)$`)
)

// checkQuantities removes each quantity that would take long to parse, and reports it.
func checkQuantities(document Document, path *field.Path, value any, isInQuantities bool) (errs Errors) {
	if items, isList := value.([]any); isList {
		for i, item := range items {
			errs = append(errs, checkQuantities(document, path.Index(i), item, false)...)
		}
	}
	object, _ := value.(map[string]any)
	for key, member := range object {
		text, isText := member.(string)
		if !isText {
			errs = append(errs, checkQuantities(document, path.Child(key), member, isQuantityField(key, member))...)
			continue
		}
		if isHuge(text) && (isInQuantities || quantityFields.MatchString(key)) {
			delete(object, key)
			errs = append(errs, document.ErrorAt(path.Child(key).String(), errHugeNumber))
		}
	}
	return errs
}

func isQuantityField(key string, value any) bool {
	_, isMap := value.(map[string]any)
	return isMap && quantityFields.MatchString(key)
}

func isHuge(text string) bool {
	if len(text) <= maxDigits && !strings.ContainsAny(text, "eE") {
		return false
	}
	parts := quantityParts.FindStringSubmatch(text)
	return parts != nil && (len(parts[1]) > maxDigits || len(parts[2]) > 3)
}
