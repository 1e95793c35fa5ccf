package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/internal/kinds"
)

// checkKind keeps a mistyped object of ours from passing for another project's.
func checkKind(document Document) *Error {
	if fault := checkHasKind(document); fault != nil {
		return fault
	}
	written := document.Object.GroupVersionKind()
	candidates := slices.DeleteFunc(kinds.All(), func(kind kinds.Kind) bool {
		// Other projects have an Order too, such as cert-manager.
		return kind.Kind == kinds.Order && !isWithinSlips(written.Group, kind.Group, 2)
	})
	for _, kind := range candidates {
		if written.Kind == kind.Kind {
			return checkVersion(document, kind)
		}
	}
	for _, kind := range candidates {
		if strings.EqualFold(written.Kind, kind.Kind) {
			return document.ErrorAt("kind", fmt.Errorf("write %s", kind.Kind))
		}
		if written.Group == kind.Group && isNearMiss(written.Kind, kind.Kind) {
			return document.ErrorAt("kind", fmt.Errorf("%s has no %s: write %s", kind.Group, written.Kind, kind.Kind))
		}
	}
	return checkKarpentersKind(document)
}

// checkKarpentersKind does the same for Karpenter's NodePool and the AWS provider's class. Other projects have a NodePool too.
func checkKarpentersKind(document Document) *Error {
	written := document.Object.GroupVersionKind()
	if project, _, _ := strings.Cut(written.Group, "."); !isWithinSlips(project, "karpenter", 2) {
		return nil
	}
	for _, kind := range []schema.GroupKind{{Group: "karpenter.sh", Kind: "NodePool"}, {Group: "karpenter.k8s.aws", Kind: "EC2NodeClass"}} {
		if written.Group != kind.Group && strings.EqualFold(written.Kind, kind.Kind) {
			return document.ErrorAt("apiVersion", fmt.Errorf("%s has no %s: write %s/v1", written.Group, kind.Kind, kind.Group))
		}
		if written.Group == kind.Group && written.Kind != kind.Kind && isNearMiss(written.Kind, kind.Kind) {
			return document.ErrorAt("kind", fmt.Errorf("%s has no %s: write %s", kind.Group, written.Kind, kind.Kind))
		}
	}
	return nil
}

func checkHasKind(document Document) *Error {
	content := document.Object.Object
	for _, field := range []string{"apiVersion", "kind"} {
		if value, _ := content[field].(string); value != "" {
			continue
		}
		for key := range content {
			if key != field && strings.EqualFold(key, field) {
				return document.ErrorAt(key, fmt.Errorf("%w: write %s", errUnknownField, field))
			}
		}
		return document.ErrorAt(field, errors.New("must be set, as a string"))
	}
	return nil
}

func checkVersion(document Document, kind kinds.Kind) *Error {
	written := document.Object.GetAPIVersion()
	isOlderHyperShifts := kind.Kind == kinds.OpenshiftEC2NodeClass && written == kind.Group+"/v1beta1"
	if written == kind.GroupVersion().String() || isOlderHyperShifts {
		return nil
	}
	return document.ErrorAt("apiVersion", fmt.Errorf("%s is in %s", kind.Kind, kind.GroupVersion()))
}

// isNearMiss says whether a kind in one of our groups is a slip for ours. Those groups have other projects' kinds too.
func isNearMiss(written, ours string) bool {
	written, ours = strings.ToLower(written), strings.ToLower(ours)
	if written == ours+"es" || "openshift"+written == ours {
		return true
	}
	// Each cloud has a class, and their names can be two letters apart, as GCE and EC2 are.
	if strings.HasPrefix(written, "openshift") && strings.HasSuffix(written, "nodeclass") {
		return isWithinSlips(written, ours, 1)
	}
	return isWithinSlips(written, ours, 2)
}

// isWithinSlips says whether so many slips turn one word into the other. A slip adds, drops, changes or swaps letters.
func isWithinSlips(x, y string, slips int) bool {
	for x != "" && y != "" && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	if x == "" || y == "" {
		return len(x)+len(y) <= slips
	}
	if slips == 0 {
		return false
	}
	isSwap := len(x) > 1 && len(y) > 1 && x[0] == y[1] && x[1] == y[0]
	if isSwap && isWithinSlips(x[2:], y[2:], slips-1) {
		return true
	}
	return isWithinSlips(x[1:], y, slips-1) || isWithinSlips(x, y[1:], slips-1) || isWithinSlips(x[1:], y[1:], slips-1)
}
