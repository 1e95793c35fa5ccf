package memserver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclientset "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ironpool-dev/ironpool/internal/server/webhooks"
)

// Install creates or replaces CRDs, and returns once every one is established.
func (s *Server) Install(ctx context.Context, definitions ...*apiextensionsv1.CustomResourceDefinition) error {
	if len(definitions) == 0 {
		return nil
	}
	clientset, err := crdclientset.NewForConfig(s.Config(s))
	if err != nil {
		return err
	}
	client := clientset.ApiextensionsV1().CustomResourceDefinitions()
	for _, crd := range definitions {
		if err := writeCRD(ctx, client, crd.DeepCopy()); err != nil {
			return fmt.Errorf("install CRD %s: %w", crd.Name, err)
		}
		if err := awaitEstablished(ctx, client, crd.Name); err != nil {
			return fmt.Errorf("establish CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}

func writeCRD(ctx context.Context, client crdclient.CustomResourceDefinitionInterface, crd *apiextensionsv1.CustomResourceDefinition) error {
	present, err := client.Get(ctx, crd.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		crd.ResourceVersion = ""
		_, err = client.Create(ctx, crd, metav1.CreateOptions{})
	case err == nil:
		crd.ResourceVersion, crd.UID = present.ResourceVersion, present.UID
		_, err = client.Update(ctx, crd, metav1.UpdateOptions{})
	}
	return err
}

func awaitEstablished(ctx context.Context, client crdclient.CustomResourceDefinitionInterface, name string) error {
	watcher, err := client.Watch(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: name}))
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		crd, isCRD := event.Object.(*apiextensionsv1.CustomResourceDefinition)
		switch {
		case !isCRD:
			return apierrors.FromObject(event.Object)
		case apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established):
			return nil
		case apihelpers.IsCRDConditionFalse(crd, apiextensionsv1.NamesAccepted):
			return errors.New(apihelpers.FindCRDCondition(crd, apiextensionsv1.NamesAccepted).Message)
		}
	}
	return errors.New("the watch ended")
}

// accept has the server call a manager's webhooks. A kubebuilder project adds a CRD's conversion webhook only when it is
// deployed, so as envtest does, this adds one to each CRD that the manager can convert.
func (s *Server) accept(offer *webhooks.Offer) error {
	s.route.Add(offer.Mux)
	established, err := s.definitions.established()
	if err != nil {
		return err
	}
	client, err := crdclientset.NewForConfig(s.loopback())
	if err != nil {
		return err
	}
	patch := []byte(`{"spec":{"conversion":{"strategy":"Webhook","webhook":{"conversionReviewVersions":["v1"],
		"clientConfig":{"service":{"namespace":"system","name":"webhook-service","path":"/convert"}}}}}}`)
	for _, c := range established {
		kind := schema.GroupKind{Group: c.crd.Spec.Group, Kind: c.crd.Spec.Names.Kind}
		if callsWebhook(c.crd) || !slices.Contains(offer.Converts, kind) {
			continue
		}
		if _, err := client.ApiextensionsV1().CustomResourceDefinitions().Patch(s.open, c.crd.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return fmt.Errorf("give the CRD %s a conversion webhook: %w", c.crd.Name, err)
		}
	}
	return nil
}
