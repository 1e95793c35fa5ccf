package orders_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

func TestDecide(t *testing.T) {
	const (
		onHost   = `{"a":1,"userDataSecret":"id-user-data"}`
		asHost   = "tenant: blue, userDataSecret: s, templateParameters: {a: 1}"
		edited   = "tenant: blue, userDataSecret: s, templateParameters: {a: 2}"
		editHeld = fulfillmentv1alpha1.ReasonEditHeld
	)
	for name, c := range map[string]struct {
		spec, status, data string
		// change makes the snapshot differ from that of an order whose host has the trigger 2.
		change func(*orders.Snapshot)
		// The parameters are onHost unless they are given.
		parameters, hold string
		trigger          int64
		isInvalid        bool
	}{
		"nothing has changed":      {spec: asHost, trigger: 2},
		"a trigger with no edit":   {spec: asHost + ", provisionTrigger: 3", trigger: 3},
		"an edit":                  {spec: edited + ", provisionTrigger: 2", hold: editHeld, trigger: 2},
		"an edit and a trigger":    {spec: edited + ", provisionTrigger: 3", parameters: `{"a":2,"userDataSecret":"id-user-data"}`, trigger: 3},
		"new user data":            {spec: asHost, data: "new", hold: editHeld, trigger: 2},
		"new user data, let go":    {spec: asHost + ", provisionTrigger: 3", data: "new", parameters: `{"a":1,"userDataSecret":"id-user-data-2"}`, trigger: 3},
		"another tenant":           {spec: "tenant: red, provisionTrigger: 3", hold: fulfillmentv1alpha1.ReasonTenantChanged, trigger: 3},
		"an invalid edit":          {spec: edited + ", provisionTrigger: 3, sshPublicKey: nonsense", isInvalid: true, trigger: 2},
		"a stored hold, invalid":   {spec: "tenant: ''", status: "message: 'an edit is held: x'", isInvalid: true, hold: editHeld, trigger: 2},
		"no instance yet":          {spec: edited, change: func(s *orders.Snapshot) { s.Instance = nil }, parameters: `{"a":2,"userDataSecret":"id-user-data"}`},
		"a hub from a backup":      {spec: edited + ", provisionTrigger: 3", change: func(s *orders.Snapshot) { s.Binding.ProvisionTrigger = 3 }, hold: editHeld, trigger: 2},
		"no digest":                {spec: asHost, change: func(s *orders.Snapshot) { s.UserDataDigest = "" }, trigger: 2},
		"no digest, a stored hold": {spec: asHost, status: "message: 'an edit is held: x'", change: func(s *orders.Snapshot) { s.UserDataDigest = "" }, hold: editHeld, trigger: 2},
	} {
		instance := &osacv1alpha1.BareMetalInstance{Spec: osacv1alpha1.BareMetalInstanceSpec{TemplateID: "t", TemplateParameters: onHost}}
		instance.Annotations = map[string]string{osacv1alpha1.AnnotationTenant: "blue", orders.AnnotationProvisioned: "2"}
		snapshot := orders.Snapshot{
			Order:   testenv.Decode[fulfillmentv1alpha1.Order](t, fmt.Sprintf("{spec: {%s}, status: {%s}}", c.spec, c.status)),
			Binding: fulfillmentv1alpha1.Binding{ID: "id"}, Placement: fulfillmentv1alpha1.Placement{TemplateID: "t"},
			UserData: &corev1.Secret{Data: map[string][]byte{orders.UserDataKey: []byte(cmp.Or(c.data, "old"))}},
			Instance: instance, UserDataDigest: orders.DigestOf("id", []byte("old")),
		}
		if c.change != nil {
			c.change(&snapshot)
		}
		decided := testenv.Must(orders.Decide(snapshot))(t)
		assert.Equal(t, cmp.Or(c.parameters, onHost), decided.Parameters, name)
		assert.Equal(t, c.trigger, decided.Trigger, name)
		assert.Equal(t, c.hold, ptr.Deref(decided.Hold, orders.Hold{}).Reason, name)
		assert.Equal(t, c.isInvalid, decided.Invalid != nil, name)
		assert.Equal(t, c.hold == "" && !c.isInvalid, decided.UserData != nil, name)
		assert.Equal(t, "blue", decided.Tenant, name)
	}
}

func TestARestartIsAskedForOnce(t *testing.T) {
	for name, c := range map[string]struct{ order, remembered, sent, done, wantAsked, wantUsed int64 }{
		"a raise":                      {order: 2, remembered: 1, sent: 1, done: 1, wantAsked: 2, wantUsed: 1},
		"sent and not done":            {order: 2, remembered: 1, sent: 2, done: 1, wantAsked: 2, wantUsed: 1},
		"done":                         {order: 2, remembered: 1, sent: 2, done: 2, wantAsked: 2, wantUsed: 2},
		"a hub from a backup":          {order: 2, remembered: 2, sent: 1, done: 1, wantAsked: 0, wantUsed: 2},
		"a raise on that hub":          {order: 3, remembered: 2, sent: 1, done: 1, wantAsked: 3, wantUsed: 2},
		"an order from a backup":       {order: 1, remembered: 1, sent: 2, done: 2, wantAsked: 1, wantUsed: 1},
		"an order of an older release": {order: 2, sent: 2, done: 2, wantAsked: 2, wantUsed: 2},
	} {
		decided := testenv.Must(orders.Decide(orders.Snapshot{
			Order:   &fulfillmentv1alpha1.Order{Spec: fulfillmentv1alpha1.OrderSpec{Tenant: "blue", RestartTrigger: c.order}},
			Binding: fulfillmentv1alpha1.Binding{RestartTrigger: c.remembered},
			Instance: &osacv1alpha1.BareMetalInstance{
				Spec: osacv1alpha1.BareMetalInstanceSpec{RestartTrigger: c.sent}, Status: osacv1alpha1.BareMetalInstanceStatus{RestartTrigger: c.done},
			},
		}))(t)
		assert.Equal(t, c.wantAsked, decided.RestartTrigger, name)
		assert.Equal(t, c.wantUsed, decided.UsedRestartTrigger, name)
	}
}
