package sdk

import (
	"testing"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/fake"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

// These tests hold the fakes to the same results as the server, and restart it.
var shared = testplane.Shared{Real: testplane.HasReal}

func TestMain(m *testing.M) { shared.Main(m) }

// onServer runs a test on an empty server.
func onServer(t *testing.T, test func(*testing.T, versioned.Interface)) {
	t.Run("server", func(t *testing.T) {
		config := shared.Plane(t).Config
		testenv.Wipe(t, config)
		test(t, versioned.NewForConfigOrDie(config))
	})
}

// everywhere runs a test on the server and on the fakes.
func everywhere(t *testing.T, test func(*testing.T, versioned.Interface)) {
	onServer(t, test)
	t.Run("fake", func(t *testing.T) { test(t, fake.NewClientset()) })
	t.Run("strictfake", func(t *testing.T) { test(t, strictfake.NewClientset()) })
}
