package policies

import (
	"crypto/sha256"
	"sync"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/lru"
)

// compiled is a policy's expressions. It holds nothing of a cluster, so every cluster with an equal policy shares it.
type compiled struct {
	validator validating.Validator
	faults    field.ErrorList
}

var (
	compiledByContent = lru.New(256)
	baseEnvironment   = sync.OnceValue(func() *environment.EnvSet {
		return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	})
)

// Faults returns what does not compile in a policy.
func Faults(policy *admissionregistrationv1.ValidatingAdmissionPolicy) field.ErrorList {
	return compile(policy).faults
}

// ConditionFaults returns what does not compile in a webhook's match conditions.
func ConditionFaults(conditions []admissionregistrationv1.MatchCondition, at *field.Path) field.ErrorList {
	if len(conditions) == 0 {
		return nil
	}
	c := newCompiler(false)
	c.conditions(conditions, at)
	return c.faults
}

func compile(policy *admissionregistrationv1.ValidatingAdmissionPolicy) compiled {
	content, err := policy.Spec.Marshal()
	utilruntime.Must(err) // The spec has no field that can fail to encode.
	key := sha256.Sum256(append(content, policy.Name...))
	if known, isKnown := compiledByContent.Get(key); isKnown {
		return known.(compiled)
	}
	made := newCompiler(policy.Spec.ParamKind != nil).policy(policy.DeepCopy())
	compiledByContent.Add(key, made)
	return made
}

// compiler gathers the faults of what it compiles.
type compiler struct {
	library  *admissioncel.CompositedCompiler
	declared admissioncel.OptionalVariableDeclarations
	faults   field.ErrorList
}

func newCompiler(hasParams bool) *compiler {
	library, err := admissioncel.NewCompositedCompiler(baseEnvironment())
	utilruntime.Must(err) // The environment is a constant.
	return &compiler{library: library, declared: admissioncel.OptionalVariableDeclarations{HasParams: hasParams, HasAuthorizer: true}}
}

func (c *compiler) policy(policy *admissionregistrationv1.ValidatingAdmissionPolicy) compiled {
	spec, at := policy.Spec, field.NewPath("spec")
	var matcher matchconditions.Matcher
	// The conditions come first, since they may not use the variables.
	if len(spec.MatchConditions) > 0 {
		matcher = matchconditions.NewMatcher(c.conditions(spec.MatchConditions, at.Child("matchConditions")), spec.FailurePolicy, "policy", "validate", policy.Name)
	}
	for i, variable := range spec.Variables {
		result := c.library.CompileAndStoreVariable(&validating.Variable{Name: variable.Name, Expression: variable.Expression}, c.declared, environment.NewExpressions)
		c.note(result, at.Child("variables").Index(i).Child("expression"))
	}
	var annotations, validations []admissioncel.ExpressionAccessor
	for _, annotation := range spec.AuditAnnotations {
		annotations = append(annotations, &validating.AuditAnnotationCondition{Key: annotation.Key, ValueExpression: annotation.ValueExpression})
	}
	messages := make([]admissioncel.ExpressionAccessor, len(spec.Validations))
	for i, each := range spec.Validations {
		validations = append(validations, &validating.ValidationCondition{Expression: each.Expression, Message: each.Message, Reason: each.Reason})
		if each.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: each.MessageExpression}
		}
	}
	ofValidations := c.all(validations, at.Child("validations"), "expression")
	ofAnnotations := c.all(annotations, at.Child("auditAnnotations"), "valueExpression")
	c.declared.HasAuthorizer = false
	ofMessages := c.all(messages, at.Child("validations"), "messageExpression")
	return compiled{validating.NewValidator(ofValidations, matcher, ofAnnotations, ofMessages, spec.FailurePolicy, nil), c.faults}
}

func (c *compiler) conditions(conditions []admissionregistrationv1.MatchCondition, at *field.Path) admissioncel.ConditionEvaluator {
	var expressions []admissioncel.ExpressionAccessor
	for i := range conditions {
		expressions = append(expressions, (*matchconditions.MatchCondition)(&conditions[i]))
	}
	return c.all(expressions, at, "expression")
}

// all compiles the expressions of a list. Only if one fails are they compiled again one by one, to say which.
func (c *compiler) all(expressions []admissioncel.ExpressionAccessor, list *field.Path, name string) admissioncel.ConditionEvaluator {
	evaluator := c.library.CompileCondition(expressions, c.declared, environment.NewExpressions)
	if len(evaluator.CompilationErrors()) == 0 {
		return evaluator
	}
	for i, expression := range expressions {
		if expression != nil {
			c.note(c.library.CompileCELExpression(expression, c.declared, environment.NewExpressions), list.Index(i).Child(name))
		}
	}
	return evaluator
}

func (c *compiler) note(result admissioncel.CompilationResult, at *field.Path) {
	if result.Error != nil {
		c.faults = append(c.faults, field.Invalid(at, result.ExpressionAccessor.GetExpression(), result.Error.Detail))
	}
}
