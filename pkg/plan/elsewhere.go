package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// namespaceCheck is for files that name no namespace. Argo CD, Flux and Helm can each supply one, which a plan does not see.
// An edit or a deletion there would otherwise look like a new object, or like nothing.
type namespaceCheck struct {
	*planner
	// everywhere has the stored objects of all namespaces, by resource and then by name.
	everywhere map[schema.GroupVersionResource]map[string][]objectKey
}

// doubtNamespaces marks as not judged each object that is not in the namespace which was assumed for it, and seems to be in another.
// It returns a further step for each such one that has left the files.
func (p *planner) doubtNamespaces(ctx context.Context, steps []*step) (more []*step, err error) {
	check := namespaceCheck{planner: p, everywhere: map[schema.GroupVersionResource]map[string][]objectKey{}}
	for _, s := range steps {
		if (s.Action == ssa.Created || s.unread != nil) && !s.isAsInBase {
			s.fail(check.doubt(ctx, s))
		}
	}
	for _, s := range p.leftUnseen(steps) {
		if err := check.doubt(ctx, s); err != nil {
			return nil, fmt.Errorf("look for %s, which has left the files: %w", s.Object(), err)
		}
		if s.NotJudged {
			more = append(more, s)
		}
	}
	return more, nil
}

func (c namespaceCheck) doubt(ctx context.Context, s *step) error {
	object := cmp.Or(s.file, s.former)
	if object == nil || isBystander(object) || !c.in.assumed.Has(keyOf(object)) {
		return nil
	}
	find := c.namesake
	if kind := keyOf(object).kind; kind == configMapKind || kind == secretKind {
		find = c.dependentElsewhere
	}
	found, err := find(ctx, object)
	if found != "" {
		s.NotJudged = true
		s.note("its file names no namespace, and %s: give --namespace as its tool does", found)
	}
	return err
}

// namesake describes a stored object of the same kind and name in another namespace, which the input does not have. Else it returns "".
func (c namespaceCheck) namesake(ctx context.Context, object *unstructured.Unstructured) (string, error) {
	t, err := c.locate(ctx, object)
	if errors.Is(err, errNotServed) {
		return "", nil
	}
	if err != nil || t.file.GetNamespace() == "" {
		return "", err
	}
	if c.everywhere[t.resource] == nil {
		// A role that is confined to some namespaces is taken to be for those of the files.
		all, err := c.list(ctx, t.resource, metav1.NamespaceAll)
		if err != nil && !apierrors.IsForbidden(err) {
			return "", err
		}
		byName := map[string][]objectKey{}
		for _, stored := range all {
			byName[stored.GetName()] = append(byName[stored.GetName()], keyOf(stored))
		}
		c.everywhere[t.resource] = byName
	}
	for _, key := range c.everywhere[t.resource][object.GetName()] {
		if c.planned[key] == nil {
			return "the namespace " + key.namespace + " has one of its name", nil
		}
	}
	return "", nil
}

// dependentElsewhere is namesake for a ConfigMap or a Secret. A gate may not list those, so it goes by the pools and orders that name one.
func (c namespaceCheck) dependentElsewhere(ctx context.Context, object *unstructured.Unstructured) (string, error) {
	key := keyOf(object)
	here, hereErr := c.dependentsOf(ctx, key)
	anywhere, anywhereErr := c.dependentsOf(ctx, objectKey{kind: key.kind, namespace: metav1.NamespaceAll, name: key.name})
	if apierrors.IsForbidden(anywhereErr) {
		return "", nil // As for a namesake, the role is taken to be for the namespaces of the files.
	}
	if err := errors.Join(hereErr, anywhereErr); err != nil || len(here) > 0 || len(anywhere) == 0 {
		return "", err
	}
	hasGainedANamespace := slices.ContainsFunc(c.in.objects, func(other *unstructured.Unstructured) bool {
		return keyOf(other).kind == key.kind && other.GetName() == key.name && other.GetNamespace() != key.namespace
	})
	if hasGainedANamespace {
		return "", nil
	}
	return anywhere[0] + " reads one of its name in another", nil
}
