package safewrite

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/gotype"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
	"github.com/ironpool-dev/ironpool/internal/sdk/threeway"
)

var instances = kinds.Named(kinds.BareMetalInstance).Resource().GroupResource()

// isInstance says whether the write can change the spec of a BareMetalInstance.
func (w Write) isInstance() bool {
	return w.Subresource == "" && w.resource().GroupResource() == instances
}

func lacksHostType(err error) bool {
	return err != nil && (strings.Contains(err.Error(), ".spec.hostType: field not declared in schema") ||
		strings.Contains(err.Error(), `unknown field "spec.hostType"`))
}

// readInstance returns one with only a resourceVersion if there is none. No object has that version, and the server ignores it when an apply creates.
func (w Write) readInstance(ctx context.Context, name string) (*osacv1alpha1.BareMetalInstance, error) {
	stored, err := w.read(ctx, Request{Method: http.MethodPatch, Name: name})
	if err != nil {
		return nil, err
	}
	if stored == nil {
		return &osacv1alpha1.BareMetalInstance{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1"}}, nil
	}
	live := &osacv1alpha1.BareMetalInstance{}
	return live, gotype.Decode(stored.text, live)
}

func (w Write) reader(name string) hostrules.Reader {
	return func(ctx context.Context) (*osacv1alpha1.BareMetalInstance, error) { return w.readInstance(ctx, name) }
}

func (w Write) patience() hostrules.Patience {
	if w.HasNoHub {
		return hostrules.Patience{}
	}
	return hostrules.NewPatience(w.Options.DryRun)
}

// carry makes in whole the changes that the rules have made to our own type's view of it.
func carry[T any](whole threeway.Object, asked, safe *T) (threeway.Object, error) {
	before, beforeErr := threeway.Encoded(asked)
	after, afterErr := threeway.Encoded(safe)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, err
	}
	return threeway.Merge(threeway.ShapeOf(&osacv1alpha1.BareMetalInstance{}, schemaOf(instances)), whole, before, after)
}

// keepHost applies the rules for an update to what it would store. If the hub records something while this waits,
// the update meets a conflict, as it should: it was decided on an older status.
func (w Write) keepHost(ctx context.Context, stored *storedObject, merged threeway.Object) (threeway.Object, error) {
	live, liveErr := convert.To[osacv1alpha1.BareMetalInstance](stored.content)
	asked, askedErr := convert.To[osacv1alpha1.BareMetalInstance](merged)
	if err := errors.Join(liveErr, askedErr); err != nil {
		return nil, err
	}
	safe, err := w.safeForHost(ctx, live, asked)
	if err != nil {
		return nil, err
	}
	return carry(merged, asked, safe)
}

// safeForHost returns what to store in place of an update, once the hub is ready for it.
func (w Write) safeForHost(ctx context.Context, live, asked *osacv1alpha1.BareMetalInstance) (*osacv1alpha1.BareMetalInstance, error) {
	safe, err := hostrules.ForUpdate(live, asked)
	if err != nil || !hostrules.MayDisturbTheHub(live, safe) {
		return safe, err
	}
	_, err = w.patience().AwaitRecorded(ctx, w.reader(live.Name), live)
	return safe, err
}

// newInstance applies the rules for a create.
func newInstance(content threeway.Object) (threeway.Object, error) {
	asked, err := convert.To[osacv1alpha1.BareMetalInstance](content)
	if err != nil {
		return nil, err
	}
	return carry(content, asked, hostrules.ForCreate(asked))
}

// instanceApply is one apply of an instance, which may take several tries.
type instanceApply struct {
	Write
	given Request
	// whole is the caller's body, and asked is the part of it that a builder can hold. The hub may know the rest.
	whole threeway.Object
	asked *osacac.BareMetalInstanceApplyConfiguration
	hub   hostrules.Patience
}

// applyInstance keeps the allocated host, also when it is forced, and also when the allocation comes between its read and its write.
func (w Write) applyInstance(ctx context.Context, request Request) (err error) {
	a := instanceApply{Write: w, given: request, hub: w.patience()}
	if a.whole, err = decodeApply(request.Body); err != nil {
		return w.refuse(request.Name, err)
	}
	if a.asked, err = convert.To[osacac.BareMetalInstanceApplyConfiguration](a.whole); err != nil {
		return w.refuse(request.Name, err)
	}
	a.asked.WithName(ptr.Deref(a.asked.GetName(), request.Name))
	if a.asked.ResourceVersion != nil {
		return a.try(ctx) // That is the caller's own precondition.
	}
	return await.RetryStale(func() error { return a.try(ctx) })
}

func (a instanceApply) try(ctx context.Context) error {
	live, err := a.readWhenCalm(ctx)
	if err != nil {
		return err
	}
	safe, err := hostrules.ForApply(live, a.asked, a.Options.FieldManager)
	if err != nil {
		return a.refuse(a.given.Name, err)
	}
	if len(safe.Notes) > 0 && len(a.Options.DryRun) == 0 {
		if err := a.note(ctx, safe); err != nil {
			return err
		}
	}
	request, err := a.requestFor(live, safe)
	if err != nil {
		return err
	}
	err = a.apply(ctx, request)
	if live.Spec.RestartTrigger == 0 && hostrules.ConflictsOnlyOverRestart(err) {
		a.Options.Force = new(true)
		return a.apply(ctx, request)
	}
	return err
}

func (a instanceApply) requestFor(live *osacv1alpha1.BareMetalInstance, safe hostrules.Apply) (Request, error) {
	request := a.given
	content, err := carry(a.whole, a.asked, safe.Config)
	if err != nil {
		return request, err
	}
	spec, _ := content["spec"].(threeway.Object)
	hostrules.KeepEmptyLabels(live, spec)
	request.Body, err = json.Marshal(content)
	return request, err
}

// readWhenCalm waits for the hub to record an earlier change, unless a dry run shows that the apply would write nothing.
func (a instanceApply) readWhenCalm(ctx context.Context) (*osacv1alpha1.BareMetalInstance, error) {
	live, err := a.readInstance(ctx, a.given.Name)
	if err != nil || !a.hub.WouldWait(live) {
		return live, err
	}
	safe, err := hostrules.ForApply(live, a.asked, a.Options.FieldManager)
	if err != nil {
		return nil, a.refuse(a.given.Name, err)
	}
	dryRun, err := a.requestFor(live, safe)
	if err != nil {
		return nil, err
	}
	dryRun.Options = metav1.PatchOptions{FieldManager: a.Options.FieldManager, Force: new(true), DryRun: []string{metav1.DryRunAll}}
	// If the dry run fails, the apply itself reports why.
	tried := &osacv1alpha1.BareMetalInstance{}
	if text, err := rawAnswer(a.request(dryRun).Do(ctx)); err == nil && gotype.Decode(text, tried) == nil && equality.Semantic.DeepEqual(tried, live) {
		return live, nil
	}
	return a.hub.AwaitRecorded(ctx, a.reader(a.given.Name), live)
}

// note writes the annotations that go with an apply. It is a patch of its own, so that two
// managers never conflict over them. What they say is true whether or not the apply follows.
func (a instanceApply) note(ctx context.Context, safe hostrules.Apply) error {
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		ResourceVersion: *safe.Config.ResourceVersion, Annotations: safe.Notes,
	}})
	if err != nil {
		return err
	}
	request := Request{Method: http.MethodPatch, Name: a.given.Name, PatchType: types.MergePatchType, Body: patch}
	request.Options.FieldManager = a.Options.FieldManager
	text, err := rawAnswer(a.request(request).Do(ctx))
	if err != nil {
		return err
	}
	noted, err := threeway.Decode(text)
	if err != nil {
		return err
	}
	safe.Config.WithResourceVersion(resourceVersionOf(noted))
	return nil
}
