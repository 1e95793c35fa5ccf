package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func amendBuilders() error {
	versions, err := filepath.Glob("api/*/v[0-9]*")
	if err != nil {
		return err
	}
	for _, version := range versions {
		api, err := readStructs(version)
		if err != nil {
			return err
		}
		builders := filepath.Join("applyconfiguration", strings.TrimPrefix(version, "api/"), "*.go")
		if err := amend(builders, api.amendBuilder); err != nil {
			return err
		}
	}
	return nil
}

// structs are those of one API package, by name.
type structs map[string]*ast.StructType

func readStructs(folder string) (structs, error) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
	if err != nil {
		return nil, err
	}
	all := structs{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			if spec, isType := node.(*ast.TypeSpec); isType {
				if fields, isStruct := spec.Type.(*ast.StructType); isStruct {
					all[spec.Name.Name] = fields
				}
			}
		}
	}
	return all, nil
}

// omitsZero says whether the API type leaves a field out exactly if it is the zero value. A list then differs from an empty
// one, and a struct with nothing in it is none.
func omitsZero(field *ast.Field) bool {
	return len(field.Names) == 1 && field.Tag != nil && strings.Contains(field.Tag.Value, ",omitzero")
}

// isOptional says whether some struct has a field of this struct type that it leaves out when it is empty.
func (s structs) isOptional(name string) bool {
	for _, parent := range s {
		if slices.ContainsFunc(parent.Fields.List, func(field *ast.Field) bool { return omitsZero(field) && types.ExprString(field.Type) == name }) {
			return true
		}
	}
	return false
}

var builderName = regexp.MustCompile(`(?m)^type (\w+)ApplyConfiguration struct`)

func (s structs) amendBuilder(file *source) {
	match := builderName.FindStringSubmatch(file.text)
	if match == nil || s[match[1]] == nil {
		file.errs = append(file.errs, errors.New("it has no builder of an API type: the generator's output has changed"))
		return
	}
	name := match[1]
	if name == "BareMetalInstanceSpec" {
		buildAttachments(file)
	}
	for _, field := range s[name].Fields.List {
		if omitsZero(field) {
			s.amendField(file, name, field)
		}
	}
	if s.isOptional(name) {
		file.text += fmt.Sprintf(`
// IsZero says whether the builder has no field to send, in which case its parent leaves it out.
func (b *%sApplyConfiguration) IsZero() bool {
	return builders.IsEmpty(b)
}
`, name)
		file.use("builders")
	}
	if strings.Contains(file.text, "\nfunc Extract") {
		file.replace(1, "\tmanagedfields \"k8s.io/apimachinery/pkg/util/managedfields\"\n", "")
		file.replace(1, "managedfields.ExtractInto(", "builders.ExtractInto(")
		file.use("builders")
	}
}

func (s structs) amendField(file *source, parent string, field *ast.Field) {
	name := field.Names[0].Name
	declared := regexp.MustCompile(`(?m)^\t` + name + ` +(\S+) +.json:"\w+,omitempty"`).FindStringSubmatch(file.text)
	if declared == nil {
		file.errs = append(file.errs, fmt.Errorf("it lacks the field %s: the generator's output has changed", name))
		return
	}
	isList := strings.HasPrefix(declared[1], "[]")
	if !isList && s[types.ExprString(field.Type)] == nil {
		return
	}
	file.replace(1, declared[0], strings.Replace(declared[0], ",omitempty", ",omitzero", 1))
	if isList {
		file.text += fmt.Sprintf(`
// WithEmpty%[1]s sets the %[1]s field to a list with no entry, and returns the receiver.
// With%[1]s with no argument leaves the field unset, which means something else.
func (b *%[2]sApplyConfiguration) WithEmpty%[1]s() *%[2]sApplyConfiguration {
	b.%[1]s = %[3]s{}
	return b
}
`, name, parent, declared[1])
	}
}

// buildAttachments gives the network attachments their builders. The generator takes a list type that has a name for a scalar.
func buildAttachments(file *source) {
	file.replace(1, "NetworkAttachments *osacv1alpha1.NetworkAttachments", "NetworkAttachments []NetworkAttachmentApplyConfiguration")
	setter := regexp.MustCompile(`(?s)// WithNetworkAttachments sets .*?\n}\n`).FindString(file.text)
	file.replace(1, setter, `// WithNetworkAttachments adds the given values to the NetworkAttachments field in the declarative configuration
// and returns the receiver, so that objects can be built by chaining "With" function invocations.
func (b *BareMetalInstanceSpecApplyConfiguration) WithNetworkAttachments(values ...*NetworkAttachmentApplyConfiguration) *BareMetalInstanceSpecApplyConfiguration {
	for _, value := range values {
		if value == nil {
			panic("nil value passed to WithNetworkAttachments")
		}
		b.NetworkAttachments = append(b.NetworkAttachments, *value)
	}
	return b
}
`)
}
