package fakecluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclientset "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/internal/memserver"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

func readCRDs(paths []string) (all []*apiextensionsv1.CustomResourceDefinition, err error) {
	for _, at := range paths {
		documents, err := manifest.ReadPaths(http.NoBody, at)
		if err != nil {
			return nil, err
		}
		before := len(all)
		for _, document := range documents {
			if document.Object.GroupVersionKind() != apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
				continue
			}
			crd, err := convert.To[apiextensionsv1.CustomResourceDefinition](document.Object)
			if err != nil {
				return nil, fmt.Errorf("%s: CRD %s: %w", at, document.Object.GetName(), err)
			}
			all = append(all, crd)
		}
		if len(all) == before {
			return nil, fmt.Errorf("%s has no CustomResourceDefinition of apiextensions.k8s.io/v1", at)
		}
	}
	return all, nil
}

// install returns once every CRD is established.
func install(ctx context.Context, server *memserver.Server, definitions []*apiextensionsv1.CustomResourceDefinition) error {
	if len(definitions) == 0 {
		return nil
	}
	clientset, err := crdclientset.NewForConfig(server.Config(server))
	if err != nil {
		return err
	}
	client := clientset.ApiextensionsV1().CustomResourceDefinitions()
	for i, crd := range definitions {
		if crd == nil {
			return fmt.Errorf("CRD %d is nil", i)
		}
		if err := write(ctx, client, crd.DeepCopy()); err != nil {
			return fmt.Errorf("install CRD %s: %w", crd.Name, err)
		}
		if err := awaitEstablished(ctx, client, crd.Name); err != nil {
			return fmt.Errorf("establish CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}

func write(ctx context.Context, client crdclient.CustomResourceDefinitionInterface, crd *apiextensionsv1.CustomResourceDefinition) error {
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
