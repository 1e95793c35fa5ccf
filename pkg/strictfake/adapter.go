package strictfake

import (
	"context"
	"net/http"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/testing"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/memserver"
	"github.com/ironpool-dev/ironpool/internal/memstore"
)

// adapter turns a fake's actions into the requests that the real clientset would send.
type adapter struct {
	store  *memstore.Store
	groups map[string]rest.Interface
}

func newAdapter(store *memstore.Store) (*adapter, error) {
	handler, err := memserver.Handler(store)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: memserver.Transport{Handler: handler}}
	cs, err := versioned.NewForConfigAndClient(&rest.Config{Host: "http://strictfake.invalid", QPS: -1}, client)
	if err != nil {
		return nil, err
	}
	a := &adapter{store, map[string]rest.Interface{}}
	for _, group := range []rest.Interface{cs.KarpenterV1beta1().RESTClient(), cs.OsacV1alpha1().RESTClient(), cs.MachineconfigurationV1().RESTClient()} {
		a.groups[group.APIVersion().Group] = group
	}
	return a, nil
}

// request returns nil for an action that is not on our resources, such as discovery's.
func (a *adapter) request(action testing.Action) *rest.Request {
	group, ours := a.groups[action.GetResource().Group]
	if !ours {
		return nil
	}
	params := func(request *rest.Request, options runtime.Object) *rest.Request {
		request.NamespaceIfScoped(action.GetNamespace(), action.GetNamespace() != "").Resource(action.GetResource().Resource)
		if action.GetSubresource() != "" {
			request.SubResource(action.GetSubresource())
		}
		// The server takes the default field manager from it.
		return request.VersionedParams(options, scheme.ParameterCodec).SetHeader("User-Agent", rest.DefaultKubernetesUserAgent())
	}
	switch action := action.(type) {
	case testing.GetActionImpl:
		return params(group.Get().Name(action.Name), &action.GetOptions)
	case testing.ListActionImpl:
		return params(group.Get(), &action.ListOptions)
	case testing.WatchActionImpl:
		action.ListOptions.Watch = true
		return params(group.Get(), &action.ListOptions)
	case testing.CreateActionImpl:
		return params(group.Post().Body(action.Object), &action.CreateOptions)
	case testing.UpdateActionImpl:
		return params(group.Put().Name(action.Object.(metav1.Object).GetName()).Body(action.Object), &action.UpdateOptions)
	case testing.PatchActionImpl:
		return params(group.Patch(action.PatchType).Name(action.Name).Body(action.Patch), &action.PatchOptions)
	case testing.DeleteActionImpl:
		return params(group.Delete().Name(action.Name).Body(&action.DeleteOptions), &metav1.GetOptions{})
	case testing.DeleteCollectionActionImpl:
		return params(group.Delete().Body(&action.DeleteOptions), &action.ListOptions)
	}
	return nil
}

func (a *adapter) react(action testing.Action) (handled bool, object runtime.Object, err error) {
	request := a.request(action)
	if request == nil {
		return false, nil, nil
	}
	result := request.MaxRetries(0).Do(context.Background())
	switch {
	case action.GetVerb() == "delete" || action.GetVerb() == "delete-collection":
		return true, nil, result.Error()
	case action.GetSubresource() == "scale" && action.GetVerb() != "patch":
		object = &autoscalingv1.Scale{}
	default:
		if object, err = newObject(action); err != nil {
			return true, nil, err
		}
	}
	if err := result.Into(object); err != nil {
		return true, nil, err
	}
	if written, ok := object.(metav1.Object); ok && request.URL().Query().Has("dryRun") {
		a.store.Restamp(memserver.Key(action.GetResource().GroupResource(), written.GetNamespace(), written.GetName()), written)
	}
	return true, object, nil
}

func newObject(action testing.Action) (runtime.Object, error) {
	for kind := range scheme.Scheme.KnownTypes(action.GetResource().GroupVersion()) {
		gvk := action.GetResource().GroupVersion().WithKind(kind)
		if resource, _ := meta.UnsafeGuessKindToResource(gvk); resource == action.GetResource() {
			if action.GetVerb() == "list" {
				gvk.Kind += "List"
			}
			return scheme.Scheme.New(gvk)
		}
	}
	return nil, &meta.NoResourceMatchError{PartialResource: action.GetResource()}
}

func (a *adapter) reactToWatch(action testing.Action) (bool, watch.Interface, error) {
	request := a.request(action)
	if request == nil {
		return false, nil, nil
	}
	watcher, err := request.Watch(context.Background())
	return true, watcher, err
}
