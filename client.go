package ironpool

import (
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/pkg/fastclient"
	"github.com/ironpool-dev/ironpool/pkg/lossless"
)

// NewForConfig returns the clientset that we recommend. Its informers cost several times less CPU than the stock ones,
// and its Update and UpdateStatus change only what the caller changed, also on a cluster that is newer than the program.
// Those two need the right to get the object.
//
// To tune the decoder, call fastclient.NewForConfig(lossless.Config(config), options) instead.
func NewForConfig(config *rest.Config) (versioned.Interface, error) {
	return fastclient.NewForConfig(lossless.Config(config), fastclient.Options{})
}
