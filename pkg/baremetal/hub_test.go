package baremetal_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

// operated is a real server on which the stand-in operator works.
type operated struct {
	*testing.T
	*simulate.Hub
	ctx       context.Context
	instances client
	schema    testplane.HubSchema
}

func (o operated) apply(parameters string) *osacv1alpha1.BareMetalInstance {
	spec := osacac.BareMetalInstanceSpec().WithTemplateID("rhel").WithTemplateParameters(parameters)
	instance := osacac.BareMetalInstance(o.name(), "default").WithSpec(o.schema.WithHost(spec))
	return testenv.Must(o.instances.Apply(o.ctx, instance, forced))(o)
}

func (o operated) name() string { return o.Name()[strings.LastIndex(o.Name(), "/")+1:] }

func (o operated) await(state baremetal.State) *osacv1alpha1.BareMetalInstance {
	o.Helper()
	return testenv.Must(baremetal.WaitState(o.ctx, o.instances, o.name(), state))(o)
}

func TestOnTheOperatorsStatuses(t *testing.T) {
	t.Parallel()
	testplane.EachHubSchema(t, func(t *testing.T, schema testplane.HubSchema) {
		plane := schema.Plane(t)
		var flaky atomic.Int64
		hub := testenv.Must(plane.StartHubOperator(simulate.HubOptions{
			Revision: schema.Revision, Step: 300 * time.Millisecond, Backoff: 3 * time.Second,
			RunTemplate: func(_, parameters string) error {
				if strings.Contains(parameters, "broken") || (strings.Contains(parameters, "flaky") && flaky.Add(1) == 1) {
					return errors.New("the disk is missing")
				}
				return nil
			},
		}))(t)
		instances := versioned.NewForConfigOrDie(plane.Config).OsacV1alpha1().BareMetalInstances("default")
		for name, test := range map[string]func(operated){
			"again": testProvisioningAgain, "failing": testAFailingTemplate, "restart": testRestart,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(operated{t, hub, testenv.Context(t), instances, schema})
			})
		}
	})
}

func testProvisioningAgain(o operated) {
	uid := o.apply(`{"key":1}`).UID
	o.await(baremetal.StateRunning)
	o.apply(`{"key":2}`)
	o.await(baremetal.StateRunning)
	require.Equal(o, `{"key":2}`, o.Host(uid).Parameters, "the wait ends only when that provisioning has")

	o.apply(`{"key":1}`)
	o.await(baremetal.StateProvisioning)
	o.await(baremetal.StateRunning)
	o.apply(`{ "key": 1 }`)
	o.await(baremetal.StateRunning)
	require.Equal(o, simulate.Host{On: true, Provisions: 3, Parameters: `{"key":1}`}, o.Host(uid))
}

func testAFailingTemplate(o operated) {
	uid := o.apply(`{}`).UID
	o.await(baremetal.StateRunning)
	o.apply(`{"disk":"broken"}`)
	o.await(baremetal.StateFailed)
	testenv.Eventually(o, func() error {
		backingOff := o.await(baremetal.StateFailed)
		require.ErrorContains(o, baremetal.Failure(backingOff), "the disk is missing")
		return testenv.Want(backingOff.Status.Phase, osacv1alpha1.PhaseProgressing)
	})

	require.NoError(o, baremetal.Failure(o.apply(`{"disk":"flaky"}`)), "that failure was of other parameters")
	require.NoError(o, baremetal.Failure(o.await(baremetal.StateRunning)))
	require.Equal(o, `{"disk":"flaky"}`, o.Host(uid).Parameters)
}

func testRestart(o operated) {
	uid, options := o.apply(`{}`).UID, metav1.PatchOptions{}
	o.await(baremetal.StateRunning)
	testenv.Must(baremetal.PowerOff(o.ctx, o.instances, o.name(), options))(o)
	o.await(baremetal.StateStopped)
	require.False(o, o.Host(uid).On)
	_, err := baremetal.Restart(o.ctx, o.instances, o.name(), options)
	require.ErrorIs(o, err, baremetal.ErrNoReboot)
	testenv.Must(baremetal.PowerOn(o.ctx, o.instances, o.name(), options))(o)
	if _, err = baremetal.Restart(o.ctx, o.instances, o.name(), options); o.schema.Revision == simulate.WithoutRestarts {
		require.Error(o, err)
		return
	}
	if err != nil { // unless this machine is so busy that the host is up already
		require.ErrorIs(o, err, baremetal.ErrNoReboot)
		o.await(baremetal.StateRunning)
		testenv.Must(baremetal.Restart(o.ctx, o.instances, o.name(), options))(o)
	}
	require.True(o, baremetal.CaughtUp(testenv.Must(baremetal.WaitRestarted(o.ctx, o.instances, o.name()))(o)))
	require.Equal(o, 1, o.Host(uid).Reboots)
}
