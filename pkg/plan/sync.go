package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/dynamic"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/server/trial"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// syncing is one tool's sync of one file, tried in the replica.
type syncing struct {
	tool
	replica *replica
	target  target
	// stored is nil for a new object, and former if the last manifest is not known.
	stored, former *unstructured.Unstructured
	// mayForce says that a tool which stops at a conflict is told to take the fields.
	mayForce bool
}

// attempt is what a sync would do.
type attempt struct {
	// object is nil if the server refuses it. After a conflict it is what force would store.
	object  *unstructured.Unstructured
	changes []ssa.Change
	refusal error
	// choice is set if the tool deletes the object and creates it again.
	choice gitops.Choice
	// unknown are the fields that Helm 3 may or may not overwrite.
	unknown []string
}

// weightyFields returns the changed fields, but for the labels and annotations of other projects, by which tools track an object.
func (a attempt) weightyFields() (names []string) {
	for _, change := range a.changes {
		if !strings.HasPrefix(change.Field, "metadata.") || strings.Contains(change.Field, karpenterv1beta1.GroupName) {
			names = append(names, change.Field)
		}
	}
	return names
}

// isWorseThan takes a sync that is refused for the most harmless.
func (a attempt) isWorseThan(other attempt) bool {
	return a.object != nil && (other.object == nil || len(a.weightyFields()) > len(other.weightyFields()))
}

func (s syncing) client() dynamic.ResourceInterface { return s.target.on(s.replica.client) }

func (s syncing) try(ctx context.Context) (tried attempt) {
	var choice gitops.Choice
	if s.stored != nil && (s.way != byIronpool || s.manager == "") {
		choice = gitops.ChoiceOf(s.product, s.target.file, s.stored)
	}
	var err error
	switch file := withTracking(s.target.file, s.stored); {
	case choice.Verb == gitops.Skip:
		return attempt{object: s.stored}
	case choice.Verb == gitops.Replace:
		tried.object, err = s.replace(ctx, file)
	case s.way == clientSide:
		tried.object, err = s.patchThreeWay(ctx, file)
	case s.way == twoWay:
		tried.object, tried.unknown, err = s.patchTwoWay(ctx, file)
	default:
		tried.object, err = s.applyServerSide(ctx, file)
	}

	if choice.Verb >= gitops.Recreate || (choice.Verb == gitops.RecreateIfRefused && apierrors.IsInvalid(err)) {
		tried.choice, err = choice, nil
	}
	if err != nil {
		tried.refusal = fmt.Errorf("an apply by %q is refused: %w", cmp.Or(s.manager, "ironpool"), err)
	}
	if tried.object == nil || s.stored == nil {
		return tried
	}
	tried.changes, err = ssa.Diff(s.stored, tried.object)
	tried.refusal = errors.Join(tried.refusal, err)
	tried.changes = slices.DeleteFunc(tried.changes, func(change ssa.Change) bool {
		// Controllers put their own metadata back after a PUT.
		isPutBack := choice.Verb == gitops.Replace && change.New == nil && strings.HasPrefix(change.Field, "metadata.")
		return isPutBack || change.Field == "metadata.annotations."+corev1.LastAppliedConfigAnnotation
	})
	return tried
}

func (s syncing) replace(ctx context.Context, file *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	planted, err := s.client().Get(ctx, file.GetName(), metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	file.SetResourceVersion(planted.GetResourceVersion())
	return s.client().Update(ctx, file, metav1.UpdateOptions{FieldManager: s.manager, DryRun: dryRun()})
}

// applyServerSide returns an object beside a conflict, so that the conflict hides no effect.
func (s syncing) applyServerSide(ctx context.Context, file *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := s.takeOver(ctx); err != nil {
		return nil, err
	}
	stopsAtAConflict := s.product == gitops.Helm || s.manager == "kubectl" || (s.way == byIronpool && s.manager != "")
	options := metav1.ApplyOptions{FieldManager: cmp.Or(s.manager, "ironpool"), Force: s.mayForce || !stopsAtAConflict, DryRun: dryRun()}
	applied, err := s.send(ctx, file, options)
	if !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) {
		return applied, err
	}
	options.Force = true
	applied, forcedErr := s.send(ctx, file, options)
	return applied, errors.Join(err, forcedErr)
}

func (s syncing) send(ctx context.Context, file *unstructured.Unstructured, options metav1.ApplyOptions) (*unstructured.Unstructured, error) {
	// Only an instance has rules of its own. A new one may be another tool's, and name its host.
	host, _, _ := unstructured.NestedString(file.Object, "spec", "externalHostID")
	if s.way != byIronpool || keyOf(file).kind != instanceKind || (s.manager == "" && host != "") {
		return s.client().Apply(ctx, file.GetName(), file, options)
	}
	result, err := s.replica.applier.ApplyObject(ctx, file, options)
	return result.Object, err
}

// takeOver gives the tool the fields that it takes from other managers before it applies, and so removes if its file lacks them.
// Flux takes all that kubectl has set. Argo CD and kubectl take those of a client-side apply.
func (s syncing) takeOver(ctx context.Context) error {
	if s.stored == nil || s.way == byIronpool {
		return nil
	}
	entries, taken := s.stored.GetManagedFields(), sets.New[string]()
	for i, entry := range entries {
		isKubectls := strings.HasPrefix(entry.Manager, "kubectl") || entry.Manager == "before-first-apply"
		if s.product == gitops.Flux && isKubectls && !gitops.KeepsEditsByHand(s.target.file) {
			entries[i].Operation = metav1.ManagedFieldsOperationUpdate // The library moves only these.
			taken.Insert(entry.Manager)
		}
	}
	if s.product == gitops.ArgoCD || s.manager == "kubectl" {
		for _, entry := range csaupgrade.FindFieldsOwners(entries, metav1.ManagedFieldsOperationUpdate, fieldpath.NewSet(lastAppliedPath())) {
			taken.Insert(entry.Manager)
		}
	}
	if taken.Len() == 0 {
		return nil
	}
	moved := s.stored.DeepCopy()
	moved.SetManagedFields(entries)
	if err := csaupgrade.UpgradeManagedFields(moved, taken, s.manager); err != nil {
		return err
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ManagedFields: moved.GetManagedFields()}})
	if err == nil {
		_, err = s.client().Patch(ctx, moved.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}

// patchThreeWay sends the last-applied annotation along, as kubectl does. So a file with no annotations removes nobody else's.
func (s syncing) patchThreeWay(ctx context.Context, file *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	last := s.stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	file.SetAnnotations(labels.Merge(file.GetAnnotations(), labels.Set{corev1.LastAppliedConfigAnnotation: last}))
	wanted, wantedErr := file.MarshalJSON()
	current, currentErr := s.stored.MarshalJSON()
	if err := errors.Join(wantedErr, currentErr); err != nil {
		return nil, err
	}
	// A built-in kind merges some lists by their keys.
	if example, unknown := clientgoscheme.Scheme.New(file.GroupVersionKind()); unknown == nil && trial.IsBuiltIn(s.target.resource) {
		keys, err := strategicpatch.NewPatchMetaFromStruct(example)
		if err != nil {
			return nil, err
		}
		patch, err := strategicpatch.CreateThreeWayMergePatch([]byte(last), wanted, current, keys, true)
		return s.patch(ctx, types.StrategicMergePatchType, patch, err)
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(last), wanted, current)
	return s.patch(ctx, types.MergePatchType, patch, err)
}

// patch takes the error of making the patch too.
func (s syncing) patch(ctx context.Context, patchType types.PatchType, patch []byte, err error) (*unstructured.Unstructured, error) {
	if err != nil {
		return nil, err
	}
	return s.client().Patch(ctx, s.stored.GetName(), patchType, patch, metav1.PatchOptions{FieldManager: s.manager, DryRun: dryRun()})
}

// withTracking returns a copy of a file with the labels and annotations that its tool adds to it. stored may be nil.
func withTracking(file, stored *unstructured.Unstructured) *unstructured.Unstructured {
	sent := file.DeepCopy()
	if stored == nil {
		return sent
	}
	merged := func(own, added map[string]string) map[string]string {
		maps.DeleteFunc(added, func(key, _ string) bool { return !gitops.IsTracking(key) })
		if len(added) == 0 {
			return own
		}
		return labels.Merge(added, own)
	}
	sent.SetLabels(merged(file.GetLabels(), stored.GetLabels()))
	sent.SetAnnotations(merged(file.GetAnnotations(), stored.GetAnnotations()))
	return sent
}
