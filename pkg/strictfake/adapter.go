package strictfake

import (
	"cmp"
	"context"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/testing"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/safewrite"
	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// adapter turns a fake's actions into the requests that the real clientset would send.
type adapter struct {
	store  *memstore.Store
	groups map[schema.GroupVersion]rest.Interface
	seeds  seeds
}

func newAdapter(server *memserver.Server) (*adapter, error) {
	cs, err := versioned.NewForConfig(server.Config(server))
	if err != nil {
		return nil, err
	}
	a := &adapter{store: server.Store(), groups: map[schema.GroupVersion]rest.Interface{}}
	for _, group := range restClients(cs) {
		a.groups[group.APIVersion()] = group
	}
	return a, nil
}

// request returns nil for an action that is not on our resources, such as discovery's.
func (a *adapter) request(ctx context.Context, action testing.Action) *rest.Request {
	group, ours := a.groups[action.GetResource().GroupVersion()]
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
		return params(
			group.Put().Name(action.Object.(metav1.Object).GetName()).Body(a.seeds.withVersion(action, cmp.Or(memstore.From(ctx), a.store))),
			&action.UpdateOptions,
		)
	case testing.PatchActionImpl:
		return params(group.Patch(action.PatchType).Name(action.Name).Body(action.Patch), &action.PatchOptions)
	case testing.DeleteActionImpl:
		return params(group.Delete().Name(action.Name).Body(&action.DeleteOptions), &metav1.GetOptions{})
	case testing.DeleteCollectionActionImpl:
		return params(group.Delete().Body(&action.DeleteOptions), &action.ListOptions)
	}
	return nil
}

// react answers as the clientset does on a server, so a write keeps an instance's host and a value's spelling.
func (a *adapter) react(action testing.Action) (handled bool, object runtime.Object, err error) {
	ctx, verb := context.Background(), action.GetVerb()
	group, isOurs := a.groups[action.GetResource().GroupVersion()]
	if !isOurs || action.GetSubresource() == "scale" || (verb != "create" && verb != "update" && verb != "patch") {
		return a.send(ctx, action)
	}
	write := safewrite.Write{
		Client: group, Resource: action.GetResource().Resource, Namespace: action.GetNamespace(), Subresource: action.GetSubresource(),
		HasNoHub: true, // A test that plays the hub could not even write meanwhile, since the fake is locked.
	}
	if write.Into, err = newObject(action); err != nil {
		return true, nil, err
	}
	switch action := action.(type) {
	case testing.CreateActionImpl:
		write.Options = safewrite.OfCreate(action.CreateOptions)
		err = write.Create(ctx, action.Object)
	case testing.UpdateActionImpl:
		write.Options = safewrite.OfUpdate(action.UpdateOptions)
		err = write.Update(ctx, a.seeds.withVersion(action, a.store))
	case testing.PatchActionImpl:
		write.Options = action.PatchOptions
		err = write.Patch(ctx, action.Name, action.PatchType, action.Patch)
	default:
		return false, nil, nil
	}
	if err == nil && len(write.Options.DryRun) > 0 {
		err = a.restamp(ctx, action, write.Into)
	}
	if err != nil {
		return true, nil, err
	}
	return true, write.Into, nil
}

// restamp is for the answer to a dry run, which the server gives without the store, and so without its clock.
func (a *adapter) restamp(ctx context.Context, action testing.Action, answer runtime.Object) error {
	written := answer.(metav1.Object)
	_, stored, err := a.send(ctx, testing.NewGetAction(action.GetResource(), written.GetNamespace(), written.GetName()))
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	a.store.Restamp(stored, written)
	return nil
}

// send makes the one request that an action stands for.
func (a *adapter) send(ctx context.Context, action testing.Action) (handled bool, object runtime.Object, err error) {
	request := a.request(ctx, action)
	if request == nil {
		return false, nil, nil
	}
	result := request.MaxRetries(0).Do(ctx)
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
	if request.URL().Query().Has("dryRun") {
		return true, object, a.restamp(ctx, action, object)
	}
	return true, object, nil
}

func newObject(action testing.Action) (runtime.Object, error) {
	switch kind, known := kinds.At(action.GetResource().GroupResource()); {
	case !known:
		return nil, &meta.NoResourceMatchError{PartialResource: action.GetResource()}
	case action.GetVerb() == "list":
		return kind.NewList(), nil
	default:
		return kind.New(), nil
	}
}

func (a *adapter) reactToWatch(action testing.Action) (bool, watch.Interface, error) {
	request := a.request(context.Background(), action)
	if request == nil {
		return false, nil, nil
	}
	watcher, err := request.Watch(context.Background())
	return true, watcher, err
}
