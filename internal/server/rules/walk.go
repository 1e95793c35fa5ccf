package rules

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// member is a struct's field, with all that the tables say of it.
type member struct {
	index int
	// name is the one in JSON. It is empty for a struct that is inlined.
	name       string
	isRequired bool
	enum       []string
	format     format
	span       *span
	// uniqueBy names the field in which no two entries of a list may agree.
	uniqueBy string
}

var membersByType sync.Map

// qualified names a type as the generated tables do, such as "core.Protocol".
func qualified(t reflect.Type) string { return path.Base(path.Dir(t.PkgPath())) + "." + t.Name() }

func membersOf(t reflect.Type) []member {
	if known, isKnown := membersByType.Load(t); isKnown {
		return known.([]member)
	}
	var members []member
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		key := t.Name() + "." + f.Name
		if !f.IsExported() || name == "metadata" || f.Name == "TypeMeta" || (name == "status" && f.Type.Kind() == reflect.Struct) || unwalked.Has(key) {
			continue
		}
		element := f.Type
		for element.Kind() == reflect.Pointer || element.Kind() == reflect.Slice {
			element = element.Elem()
		}
		m := member{index: f.Index[0], name: name, format: formats[key], span: spans[key], uniqueBy: uniqueBy[key], enum: moreEnums[key]}
		if m.enum == nil {
			m.enum = enums[qualified(element)]
		}
		// A zero cannot be told from a missing number, and a struct's own fields say what it needs.
		canBeMissing := slices.Contains([]reflect.Kind{reflect.String, reflect.Slice, reflect.Pointer}, f.Type.Kind())
		m.isRequired = moreRequired.Has(key) || (canBeMissing && slices.Contains(requiredFields[qualified(t)], f.Name) && !notRequired.Has(key))
		members = append(members, m)
	}
	membersByType.Store(t, members)
	return members
}

// walk checks a pointer to a struct, and all that is in it.
func (c *checker) walk(pointer reflect.Value, at *field.Path) {
	c.relate(pointer.Interface(), at)
	structure := pointer.Elem()
	if _, isSelector := pointer.Interface().(*metav1.LabelSelector); isSelector {
		return // apimachinery has checked all of it.
	}
	if unions.Has(structure.Type().Name()) {
		c.union(structure, at)
	}
	for _, m := range membersOf(structure.Type()) {
		value := structure.Field(m.index)
		switch isEmpty := value.IsZero() || (value.Kind() == reflect.Slice && value.Len() == 0); {
		case m.name == "":
			c.walk(value.Addr(), at)
		case isEmpty && m.isRequired:
			c.add(field.Required(at.Child(m.name), ""))
		case !isEmpty || value.Kind() == reflect.Struct:
			c.member(m, value, at.Child(m.name))
		}
	}
}

func (c *checker) member(m member, value reflect.Value, at *field.Path) {
	switch value.Kind() {
	case reflect.Pointer:
		c.member(m, value.Elem(), at)
	case reflect.Slice:
		seen := sets.New[string]()
		for i := range value.Len() {
			c.member(m, value.Index(i), at.Index(i))
			if m.uniqueBy != "" && value.Index(i).FieldByName(m.uniqueBy).String() != "" {
				once(c, seen, value.Index(i).FieldByName(m.uniqueBy).String(), at.Index(i).Child(strings.ToLower(m.uniqueBy[:1])+m.uniqueBy[1:]))
			}
		}
	case reflect.String:
		c.word(m, value.String(), at)
	case reflect.Int32, reflect.Int64:
		c.number(m, value.Int(), at)
	case reflect.Struct:
		c.structure(m, value, at)
	default:
	}
}

func (c *checker) structure(m member, value reflect.Value, at *field.Path) {
	switch v := value.Addr().Interface().(type) {
	case *intstr.IntOrString:
		if v.Type == intstr.String {
			c.word(m, v.StrVal, at)
		} else {
			c.number(m, int64(v.IntVal), at)
		}
	case *resource.Quantity:
		c.refuseIf(v.Sign() < 0, at, v.String(), apivalidation.IsNegativeErrorMsg)
	case *metav1.Time:
	default:
		c.walk(value.Addr(), at)
	}
}

func (c *checker) word(m member, value string, at *field.Path) {
	if len(m.enum) > 0 {
		c.oneOf(value, at, m.enum...)
	}
	if m.format == nil {
		return
	}
	for _, fault := range m.format(value) {
		c.add(field.Invalid(at, value, fault))
	}
}

func (c *checker) number(m member, value int64, at *field.Path) {
	if m.span == nil {
		return
	}
	if m.span.most == unbounded {
		c.refuseIf(value < m.span.least, at, value, fmt.Sprintf("must be greater than or equal to %d", m.span.least))
		return
	}
	c.refuseIf(value < m.span.least || value > m.span.most, at, value, fmt.Sprintf("must be between %d and %d, inclusive", m.span.least, m.span.most))
}

// union checks a struct of which exactly one optional field must be set.
func (c *checker) union(structure reflect.Value, at *field.Path) {
	var set []string
	for _, m := range membersOf(structure.Type()) {
		if value := structure.Field(m.index); value.Kind() == reflect.Pointer && !value.IsNil() {
			set = append(set, m.name)
		}
	}
	c.requireIf(len(set) == 0, at, "must specify exactly 1 type")
	if len(set) > 1 {
		c.add(field.Forbidden(at.Child(set[1]), "may not specify more than 1 type"))
	}
}
