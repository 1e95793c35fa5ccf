package rules

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// checker gathers the faults of one object.
type checker struct {
	errs field.ErrorList
	seen sets.Set[string]
}

// add leaves out a fault that is there already, which the server's registry would log.
func (c *checker) add(errs ...*field.Error) {
	for _, err := range errs {
		if text := err.Error(); !c.seen.Has(text) {
			if c.seen == nil {
				c.seen = sets.New[string]()
			}
			c.seen.Insert(text)
			c.errs = append(c.errs, err)
		}
	}
}

func (c *checker) refuseIf(isWrong bool, at *field.Path, value any, why string) {
	if isWrong {
		c.add(field.Invalid(at, value, why))
	}
}

func (c *checker) forbidIf(isWrong bool, at *field.Path, why string) {
	if isWrong {
		c.add(field.Forbidden(at, why))
	}
}

func (c *checker) requireIf(isMissing bool, at *field.Path, why string) {
	if isMissing {
		c.add(field.Required(at, why))
	}
}

// pairs is for a field that must be set in one case, and may not be in any other.
func (c *checker) pairs(isSet, isNeeded bool, at *field.Path, when string) {
	c.requireIf(isNeeded && !isSet, at, "must be set when "+when)
	c.forbidIf(isSet && !isNeeded, at, "may only be set when "+when)
}

// text passes an empty value, which is for the tables of required fields to judge.
func (c *checker) text(value string, at *field.Path, faultsOf format) {
	if value == "" {
		return
	}
	for _, fault := range faultsOf(value) {
		c.add(field.Invalid(at, value, fault))
	}
}

func (c *checker) oneOf(value string, at *field.Path, allowed ...string) {
	if !slices.Contains(allowed, value) {
		c.add(field.NotSupported(at, value, allowed))
	}
}

func (c *checker) immutable(value, old any, at *field.Path) {
	c.add(apivalidation.ValidateImmutableField(value, old, at)...)
}

// once refuses a key that seen has, and adds it.
func once[T comparable](c *checker, seen sets.Set[T], key T, at *field.Path) {
	if seen.Has(key) {
		c.add(field.Duplicate(at, key))
	}
	seen.Insert(key)
}

func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }
