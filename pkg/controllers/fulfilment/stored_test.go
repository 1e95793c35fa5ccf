package fulfilment

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

func TestAStoredBindingOpensWhole(t *testing.T) {
	stored := testenv.Decode[fulfillmentv1alpha1.Order](t, string(fixture.StoredJSON("Order-binding")))
	stored.UID = "restored"

	o := newOrder(stored)
	require.NoError(t, o.damaged)
	require.Equal(t, "east", o.hub(), "an order that is not found to be bound takes a second host")
	require.Equal(t, "the-id", o.id())
	require.Equal(t, stored.Annotations["fulfillment.ironpool.dev/binding"], string(testenv.Must(json.Marshal(o.bound))(t)))
	require.Equal(t, [2]string{"the-id-user-data", "the-id-user-data-2"}, orders.UserDataNames(o.id()))
	require.Equal(t, "c9102911adc86a6866b3fea77f422b8b", orders.DigestOf(o.id(), []byte("data")), "another digest would look like an edit of the user data")
}
