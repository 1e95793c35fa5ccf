package safewrite

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/sdk/gotype"
	"github.com/ironpool-dev/ironpool/internal/sdk/threeway"
)

// storedObject is an object as the server has it, with every field.
type storedObject struct {
	text    []byte
	content threeway.Object
}

func (s *storedObject) resourceVersion() string { return resourceVersionOf(s.content) }

// read returns the object that a request is to write, or nil if there is none. It needs no right that a stock client
// does not: a role may lack get, since a cache only lists, and one that only patches may lack both.
func (w Write) read(ctx context.Context, write Request) (*storedObject, error) {
	return w.readAfter(ctx, write, w.get(ctx, write.Name))
}

func (w Write) get(ctx context.Context, name string) rest.Result {
	return w.at(http.MethodGet).Name(name).Do(ctx)
}

// readAfter is read, given the answer to its first request.
func (w Write) readAfter(ctx context.Context, write Request, got rest.Result) (*storedObject, error) {
	text, err := rawAnswer(got)
	if apierrors.IsForbidden(err) {
		text, err = w.listByName(ctx, write.Name)
	}
	if apierrors.IsForbidden(err) && write.Method == http.MethodPatch {
		nothing := Request{Method: http.MethodPatch, Name: write.Name, PatchType: types.MergePatchType, Body: []byte("{}")}
		nothing.Options.DryRun = []string{metav1.DryRunAll}
		text, err = rawAnswer(w.request(nothing).Do(ctx))
	} else if apierrors.IsForbidden(err) {
		return nil, fmt.Errorf(`an update reads the object first, so it needs the right to "get" or to "list" %s: %w`, w.Resource, err)
	}
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	content, err := threeway.Decode(text)
	if err != nil {
		return nil, w.refuse(write.Name, fmt.Errorf("read the stored object: %w", err))
	}
	return &storedObject{text: text, content: content}, nil
}

func (w Write) listByName(ctx context.Context, name string) ([]byte, error) {
	byName := fields.OneTermEqualSelector("metadata.name", name).String()
	text, err := rawAnswer(w.at(http.MethodGet).Param("fieldSelector", byName).Do(ctx))
	if err != nil {
		return nil, err
	}
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if err := json.Unmarshal(text, &list); err != nil {
		return nil, w.refuse(name, fmt.Errorf("read the stored object: %w", err))
	}
	if len(list.Items) == 0 {
		return nil, apierrors.NewNotFound(w.resource().GroupResource(), name)
	}
	return list.Items[0], nil
}

// rawAnswer gives the server's own error, where Result.Raw gives one that is made up from the status code.
func rawAnswer(result rest.Result) ([]byte, error) {
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Raw()
}

// view returns what the Go type of example makes of the stored object.
func (w Write) view(stored *storedObject, example runtime.Object) (threeway.Object, error) {
	typed := reflect.New(reflect.TypeOf(example).Elem()).Interface().(runtime.Object)
	if err := gotype.Decode(stored.text, typed); err != nil {
		return nil, fmt.Errorf("read the stored object: %w", err)
	}
	return w.encode(typed)
}

// encode returns the JSON that a typed object stands for, with its kind.
func (w Write) encode(object runtime.Object) (threeway.Object, error) {
	content, err := threeway.Encoded(object)
	if err != nil {
		return nil, err
	}
	if content == nil {
		return nil, fmt.Errorf("write %s: the object is nil", w.Resource)
	}
	content["apiVersion"], content["kind"] = w.Client.APIVersion().String(), kindAt(w.resource().GroupResource())
	if w.Client.APIVersion().Group == karpenterGroup {
		mendKarpenters(object, content)
	}
	return content, nil
}
