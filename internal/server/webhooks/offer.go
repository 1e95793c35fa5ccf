package webhooks

import (
	"context"
	"errors"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// Offer is a manager's webhooks, on their way to a fake cluster.
type Offer struct {
	Mux *http.ServeMux
	// Converts are the kinds whose versions the manager converts, at the path /convert.
	Converts []schema.GroupKind
}

type offerKey struct{}

// Send needs only a config of the cluster. The offer travels in a request's context, so it passes whatever wraps the transport.
func (o *Offer) Send(config *rest.Config) error {
	notFake := errors.New("the config is not that of a fake cluster in this process")
	if config.Transport == nil {
		return notFake
	}
	request, err := http.NewRequestWithContext(context.WithValue(context.Background(), offerKey{}, o), http.MethodGet, config.Host+"/livez", nil)
	if err != nil {
		return err
	}
	answer, err := config.Transport.RoundTrip(request)
	if err != nil {
		return err
	}
	if err := answer.Body.Close(); err != nil || answer.StatusCode == http.StatusNoContent {
		return err
	}
	return notFake
}

// OfferIn returns what a request carries, or nil. Whoever takes it answers with 204.
func OfferIn(request *http.Request) *Offer {
	offer, _ := request.Context().Value(offerKey{}).(*Offer)
	return offer
}
