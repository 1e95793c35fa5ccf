package lossless

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	cbor "k8s.io/apimachinery/pkg/runtime/serializer/cbor/direct"

	"github.com/ironpool-dev/ironpool/internal/sdk/threeway"
)

type transport struct{ next http.RoundTripper }

// WrappedRoundTripper lets client-go reach the connection pool, to close idle connections.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	target, isUpdate := targetOf(request)
	if !isUpdate {
		return t.next.RoundTrip(request)
	}
	body, err := readAll(request.Body)
	if err != nil {
		return nil, err
	}
	request = withBody(request, body)
	edited := typedObject(request, body)
	if edited == nil {
		return t.next.RoundTrip(request)
	}

	response, err := t.next.RoundTrip(target.getRequest(request))
	if err != nil {
		return nil, err
	}
	switch response.StatusCode {
	case http.StatusOK, http.StatusNotFound:
	case http.StatusForbidden:
		return explainForbidden(response, target)
	default:
		return response, nil // The caller handles it as it would the Update's own failure, retries included.
	}
	stored, err := readAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusNotFound {
		return t.next.RoundTrip(request)
	}

	merged, err := target.merge(stored, edited)
	if errors.Is(err, errStale) {
		return t.next.RoundTrip(request) // The server refuses it, in its own words.
	}
	if err != nil {
		return nil, fmt.Errorf("update %s %q: %w", target.kind.Kind, target.name, err)
	}
	request = withBody(request, merged)
	request.Header.Set("Content-Type", runtime.ContentTypeJSON)
	return t.next.RoundTrip(request)
}

// typedObject decodes a body that was made from a Go type. It returns nil for any other, which the server is to judge.
func typedObject(request *http.Request, body []byte) threeway.Object {
	if strings.HasPrefix(request.Header.Get("Content-Type"), runtime.ContentTypeCBOR) {
		var content threeway.Object
		if cbor.Unmarshal(body, &content) != nil {
			return nil
		}
		object, _ := threeway.Encoded(content) // It is nil if it has no JSON form.
		return object
	}
	// A Go type writes its kind first. An unstructured object has its keys in order, and says exactly what its sender means.
	if bytes.HasPrefix(body, []byte(`{"apiVersion"`)) {
		return nil
	}
	object, _ := threeway.Decode(body) // It is nil if the body is no JSON object.
	return object
}

// explainForbidden says why an Update has asked for a right that it would not need otherwise.
func explainForbidden(response *http.Response, target target) (*http.Response, error) {
	body, err := readAll(response.Body)
	if err != nil {
		return nil, err
	}
	var refusal metav1.Status
	if json.Unmarshal(body, &refusal) != nil {
		refusal.Message = string(body) // A proxy has refused it.
	}
	resource := target.kind.Resource().GroupResource()
	cause := fmt.Errorf(`a lossless update reads the object first, so it needs the right to "get" %s: %s`, resource, refusal.Message)
	status := apierrors.NewForbidden(resource, target.name, cause).Status()
	status.APIVersion, status.Kind = "v1", "Status"
	if body, err = json.Marshal(status); err != nil {
		return nil, err
	}
	response.Header = http.Header{"Content-Type": {runtime.ContentTypeJSON}}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}

func readAll(body io.ReadCloser) ([]byte, error) {
	content, err := io.ReadAll(body)
	return content, errors.Join(err, body.Close())
}

// withBody copies the request, since a transport may not change the one that it is given.
func withBody(request *http.Request, body []byte) *http.Request {
	request = request.Clone(request.Context())
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return request
}
