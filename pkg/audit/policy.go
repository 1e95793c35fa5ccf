package audit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

// Policy says which images are approved.
type Policy struct {
	// ImageIDs are approved AMIs.
	ImageIDs []string
	// ImageNames approve AMIs by name.
	ImageNames []NamePattern
}

// NamePattern approves the images of one owner whose names match. Anyone can publish an image
// under any name, so the owner is required.
type NamePattern struct {
	// Pattern may have * for any text and ? for one character, as in EC2.
	Pattern string
	// Owner is an AWS account ID, or an alias such as "amazon" or "self".
	Owner string
}

// Validate refuses a policy that approves nothing, or a name without a pinned owner. Run calls it.
func (p Policy) Validate() error {
	if len(p.ImageIDs)+len(p.ImageNames) == 0 || slices.Contains(p.ImageIDs, "") {
		return errors.New("the policy needs an approved image ID or name pattern")
	}
	for _, name := range p.ImageNames {
		if name.Pattern == "" || name.Owner == "" || strings.ContainsAny(name.Owner, "*?") {
			return fmt.Errorf("the name pattern %q needs one owner, and has %q", name.Pattern, name.Owner)
		}
	}
	return nil
}

// image is a selector term, or a resolved image.
type image struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	Owner        string `json:"owner"`
	Alias        string `json:"alias"`
	SSMParameter string `json:"ssmParameter"`
}

type ec2NodeClass struct {
	Spec struct {
		Terms []image `json:"amiSelectorTerms"`
	} `json:"spec"`
	Status struct {
		Images []image `json:"amis"`
	} `json:"status"`
}

func (p Policy) judge(object *unstructured.Unstructured) (findings []string, err error) {
	if object == nil {
		return []string{"the node class does not exist"}, nil
	}
	if object.GroupVersionKind().GroupKind() != (schema.GroupKind{Group: "karpenter.k8s.aws", Kind: "EC2NodeClass"}) {
		return []string{"only an EC2NodeClass says which image it boots"}, nil
	}
	class, err := convert.To[ec2NodeClass](object)
	if err != nil {
		return nil, err
	}
	if len(class.Spec.Terms) == 0 {
		findings = append(findings, "spec.amiSelectorTerms is empty")
	}
	// The terms are alternatives, so each must be approved.
	var approvedNames []string
	for i, term := range class.Spec.Terms {
		if fault := p.judgeTerm(term); fault != "" {
			findings = append(findings, fmt.Sprintf("spec.amiSelectorTerms[%d]: %s", i, fault))
		} else if term.ID == "" {
			approvedNames = append(approvedNames, term.Name)
		}
	}
	// The status has no owners, so a name counts only through a term that pins one.
	for i, resolved := range class.Status.Images {
		if !slices.Contains(p.ImageIDs, resolved.ID) &&
			!slices.ContainsFunc(approvedNames, func(name string) bool { return covers(name, resolved.Name) }) {
			findings = append(findings, fmt.Sprintf("status.amis[%d]: image %s, named %q, is not approved", i, resolved.ID, resolved.Name))
		}
	}
	return findings, nil
}

func (p Policy) judgeTerm(term image) (fault string) {
	switch {
	case term.Alias != "":
		return fmt.Sprintf("the alias %q is the standard image", term.Alias)
	case term.SSMParameter != "":
		return "an SSM parameter can name any image"
	case term.ID != "" && !slices.Contains(p.ImageIDs, term.ID):
		return fmt.Sprintf("image %s is not approved", term.ID)
	case term.ID != "":
		return ""
	case term.Name == "":
		return "tags can select any image"
	case term.Owner == "":
		return fmt.Sprintf("the name %q has no owner", term.Name)
	case !slices.ContainsFunc(p.ImageNames, func(name NamePattern) bool { return name.Owner == term.Owner && covers(name.Pattern, term.Name) }):
		return fmt.Sprintf("the name %q of owner %q is not approved", term.Name, term.Owner)
	}
	return ""
}

// covers says whether pattern matches every name that narrower, itself a pattern, does.
func covers(pattern, narrower string) bool {
	expression := strings.NewReplacer(`\*`, `.*`, `\?`, `[^*]`).Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD")))
	matches, err := regexp.MatchString("^"+expression+"$", narrower)
	return narrower != "" && err == nil && matches
}
