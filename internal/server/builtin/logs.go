package builtin

import (
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// serveLogs answers for pods/log. No container runs, so every log is empty.
func serveLogs(w http.ResponseWriter, r *http.Request) {
	info, _ := request.RequestInfoFrom(r.Context())
	pod := memstore.Find[corev1.Pod](memstore.From(r.Context()), corev1.Resource("pods"), info.Namespace, info.Name)
	if err := checkLogRequest(pod, info.Name, r.URL.Query().Get("container")); err != nil {
		responsewriters.ErrorNegotiated(err, Codecs(), corev1.SchemeGroupVersion, w, r)
		return
	}
	if pod.Spec.NodeName == "" {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
}

func checkLogRequest(pod *corev1.Pod, name, container string) error {
	if pod == nil {
		return apierrors.NewNotFound(corev1.Resource("pods"), name)
	}
	var names []string
	eachContainer(&pod.Spec, func(each *corev1.Container) { names = append(names, each.Name) })
	for _, each := range pod.Spec.EphemeralContainers {
		names = append(names, each.Name)
	}
	switch {
	case container == "" && len(pod.Spec.Containers) > 1:
		return apierrors.NewBadRequest(fmt.Sprintf("a container name must be specified for pod %s, choose one of: %v", name, names))
	case container != "" && !slices.Contains(names, container):
		return apierrors.NewBadRequest(fmt.Sprintf("container %s is not valid for pod %s", container, name))
	}
	return nil
}
