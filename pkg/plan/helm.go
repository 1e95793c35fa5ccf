package plan

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/sdk/yamldoc"
)

// lastManifest returns the file that Helm 3 applied last: from its release if that may be read, else from the base, else nil.
func (p *planner) lastManifest(ctx context.Context, t tool, s *step) (*unstructured.Unstructured, error) {
	if t.way != twoWay {
		return nil, nil
	}
	annotations := s.stored.GetAnnotations()
	release := gitops.Tracker{Product: gitops.Helm, Namespace: annotations[gitops.HelmReleaseNamespace], Name: annotations[gitops.HelmRelease]}
	if _, isRead := p.releases[release]; !isRead && release.Namespace != "" {
		objects, err := p.readRelease(ctx, release)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("read %s: %w", release, err)
		}
		p.releases[release] = objects
	}
	for _, object := range p.releases[release] {
		key := keyOf(object)
		if key.kind == s.key().kind && key.name == s.Name && (s.Namespace == "" || cmp.Or(key.namespace, release.Namespace) == s.Namespace) {
			return object, nil
		}
	}
	return s.former, nil
}

// readRelease returns the objects of the deployed revision. Helm keeps it in a Secret, as JSON that is zipped and then put in base64.
func (p *planner) readRelease(ctx context.Context, release gitops.Tracker) (objects []*unstructured.Unstructured, err error) {
	deployed, err := labels.ValidatedSelectorFromSet(labels.Set{"owner": "helm", "name": release.Name, "status": "deployed"})
	if err != nil {
		return nil, err
	}
	secrets, err := p.kube.CoreV1().Secrets(release.Namespace).List(ctx, metav1.ListOptions{LabelSelector: deployed.String()})
	if err != nil || len(secrets.Items) != 1 {
		return nil, err
	}
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secrets.Items[0].Data["release"])))
	if err != nil {
		return nil, err
	}
	var record struct {
		Manifest string `json:"manifest"`
	}
	const enough = 64 << 20
	if err := json.NewDecoder(io.LimitReader(unzipped, enough)).Decode(&record); err != nil {
		return nil, err
	}
	// An object that our strict reader refuses is looked for in the base.
	documents, _ := yamldoc.Read(strings.NewReader(record.Manifest))
	for _, document := range documents {
		objects = append(objects, document.Object)
	}
	return objects, nil
}

// patchTwoWay also returns the fields that Helm may or may not overwrite, if its last manifest is not known.
func (s syncing) patchTwoWay(ctx context.Context, file *unstructured.Unstructured) (*unstructured.Unstructured, []string, error) {
	u, former := &upgrade{isFormerKnown: s.former != nil}, fields(nil)
	if u.isFormerKnown {
		former = s.former.DeepCopy().Object
		unstructured.RemoveNestedField(former, "metadata", "namespace") // The base has one even for a kind that has none.
	}
	patch, err := json.Marshal(u.patch("", s.owned, s.stored.Object, former, file.Object))
	applied, err := s.patch(ctx, types.MergePatchType, patch, err)
	return applied, u.unknown, err
}

// fields is a JSON object of any kind.
type fields = map[string]any

// upgrade works out the patch of Helm 3, which has only what differs between its last manifest and the new one.
// So a field that someone else has changed stays, unless the chart changes it too. A field that Helm still owns has
// the value of its last manifest. That is surer than the base, which may not have been applied yet.
type upgrade struct {
	isFormerKnown bool
	unknown       []string
}

// patch returns a merge patch for the object at a path. A list counts as one value.
func (u *upgrade) patch(at string, owned *fieldpath.Set, stored, former, file fields) fields {
	patch := fields{}
	for _, name := range sets.List(sets.KeySet(stored).Union(sets.KeySet(file))) {
		element := fieldpath.PathElement{FieldName: &name}
		_, hasChildren := owned.Children.Get(element)
		isOwned := hasChildren || owned.Members.Has(element)
		wanted, isWanted := file[name]
		old, wasWanted := former[name]
		storedObject, isObject := stored[name].(fields)
		wantedObject, staysObject := wanted.(fields)

		switch {
		case !isWanted && wasWanted:
			patch[name] = nil
		case isObject && (staysObject || !isWanted):
			oldObject, _ := old.(fields)
			inner := u.patch(at+name+".", owned.WithPrefix(element), storedObject, oldObject, wantedObject)
			if !isWanted && isOwned && removesAll(inner, storedObject) {
				patch[name] = nil
			} else if len(inner) > 0 {
				patch[name] = inner
			}
		case isOwned || (isWanted && u.overwrites(at+name, stored[name], old, wanted)):
			patch[name] = wanted
		}
	}
	return patch
}

func removesAll(patch, stored fields) bool {
	for name := range stored {
		if value, isPatched := patch[name]; !isPatched || value != nil {
			return false
		}
	}
	return true
}

// overwrites is for a field of the new manifest that Helm does not own.
func (u *upgrade) overwrites(field string, stored, old, wanted any) bool {
	if u.isFormerKnown {
		return !reflect.DeepEqual(old, wanted)
	}
	// The server requires this field of a new instance, so the chart has had it from the start.
	if isPlaceholder := field == "spec.externalHostID" && wanted == ""; stored != nil && !isPlaceholder && !reflect.DeepEqual(stored, wanted) {
		u.unknown = append(u.unknown, field)
	}
	return stored == nil
}
