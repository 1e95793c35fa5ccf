package sdk

import (
	"testing"

	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/fake"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fastclient"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

// These tests hold the fakes to the same results as the server, and restart it.
var shared = testplane.Shared{Real: testplane.HasReal}

func TestMain(m *testing.M) { shared.Main(m) }

type constructor func(*rest.Config) (versioned.Interface, error)

// eachClient runs a test once for each way to reach a real server.
func eachClient(t *testing.T, test func(*testing.T, constructor)) {
	t.Run("stock", func(t *testing.T) {
		test(t, func(config *rest.Config) (versioned.Interface, error) { return versioned.NewForConfig(config) })
	})
	t.Run("fastclient", func(t *testing.T) {
		test(t, func(config *rest.Config) (versioned.Interface, error) {
			return fastclient.NewForConfig(config, fastclient.Options{})
		})
	})
}

// onServer runs a test with each client, on an empty server.
func onServer(t *testing.T, test func(*testing.T, versioned.Interface)) {
	eachClient(t, func(t *testing.T, connect constructor) {
		config := shared.Plane(t).Config
		testenv.Wipe(t, config)
		test(t, testenv.Must(connect(config))(t))
	})
}

// everywhere runs a test on the server and on the fakes.
func everywhere(t *testing.T, test func(*testing.T, versioned.Interface)) {
	onServer(t, test)
	t.Run("fake", func(t *testing.T) { test(t, fake.NewClientset()) })
	t.Run("strictfake", func(t *testing.T) { test(t, strictfake.NewClientset()) })
}
