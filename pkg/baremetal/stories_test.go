package baremetal_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

// story is one instance on a simulated hub, on a fake clock.
type story struct {
	*testing.T
	hub       *simulate.Hub
	instances osacclient.BareMetalInstanceInterface
}

func tell(t *testing.T, options simulate.HubOptions, run func(story)) {
	synctest.Test(t, func(t *testing.T) {
		config := fakecluster.Start(t, fakecluster.Options{}).Config()
		hub := testenv.Must(simulate.NewHub(config, options))(t)
		testenv.Background(t, hub.Run)
		run(story{t, hub, versioned.NewForConfigOrDie(config).OsacV1alpha1().BareMetalInstances("default")})
	})
}

var onMetal3 = simulate.HubOptions{Power: simulate.Metal3Power}

// apply uses no force, and returns when the hub has begun its next pass.
func (s story) apply(spec string) *osacv1alpha1.BareMetalInstance {
	s.Helper()
	builder := osacac.BareMetalInstance("i", "default").
		WithSpec(testenv.Decode[osacac.BareMetalInstanceSpecApplyConfiguration](s, "{hostType: small, "+spec+"}"))
	defer synctest.Wait()
	return testenv.Must(s.instances.Apply(s.Context(), builder, metav1.ApplyOptions{FieldManager: "me"}))(s)
}

type powerCall = func(context.Context, osacclient.BareMetalInstanceInterface, string, metav1.PatchOptions) (*osacv1alpha1.BareMetalInstance, error)

func (s story) ask(call powerCall) error {
	defer synctest.Wait()
	_, err := call(s.Context(), s.instances, "i", metav1.PatchOptions{})
	return err
}

func (s story) await(state baremetal.State) simulate.Host {
	s.Helper()
	return s.hub.Host(testenv.Must(baremetal.WaitState(testenv.Context(s), s.instances, "i", state))(s).UID)
}

// later returns the instance once the hub has had a minute.
func (s story) later() *osacv1alpha1.BareMetalInstance {
	time.Sleep(time.Minute)
	return testenv.Must(s.instances.Get(s.Context(), "i", metav1.GetOptions{}))(s)
}

func TestARestartThatComesWithAPowerOnWaits(t *testing.T) {
	tell(t, onMetal3, func(s story) {
		s.apply("templateID: t, runStrategy: Halted")
		s.await(baremetal.StateStopped)
		halted := s.later()
		desired := halted.Spec
		desired.RunStrategy, desired.RestartTrigger = osacv1alpha1.RunStrategyAlways, 1
		require.Zero(s, testenv.Must(withSpec(s, halted, desired))(s).Spec.RestartTrigger)

		const awake = "templateID: t, runStrategy: Always, restartTrigger: 1"
		require.Zero(s, s.apply(awake).Spec.RestartTrigger)
		require.Zero(s, s.await(baremetal.StateRunning).Reboots)
		s.later()
		s.apply(awake) // The operator owns the field with its 0, and that needs no force.
		require.Equal(s, 1, s.await(baremetal.StateRunning).Reboots)
	})
}

func TestNoRestartWhileAHostThatIsOffIsProvisioned(t *testing.T) {
	tell(t, onMetal3, func(s story) {
		s.apply("templateID: t")
		s.await(baremetal.StateRunning)
		require.NoError(s, s.ask(baremetal.PowerOff))
		s.await(baremetal.StateStopped)
		s.apply(`templateID: t, templateParameters: '{"a":1}'`)
		require.NoError(s, s.ask(baremetal.PowerOn))
		require.ErrorIs(s, s.ask(baremetal.Restart), baremetal.ErrNoReboot)
		require.True(s, s.await(baremetal.StateRunning).On)
	})
}

func TestAStuckHostIsNamedWithItsCure(t *testing.T) {
	tell(t, onMetal3, func(s story) {
		s.apply("templateID: t, runStrategy: Halted")
		s.later()
		byAnotherTool := []byte(`{"spec":{"runStrategy":"Always","restartTrigger":1}}`)
		testenv.Must(s.instances.Patch(s.Context(), "i", types.MergePatchType, byAnotherTool, metav1.PatchOptions{}))(s)
		require.ErrorContains(s, baremetal.Failure(s.later()), "power it off")

		require.NoError(s, s.ask(baremetal.PowerOff))
		s.await(baremetal.StateStopped)
		require.NoError(s, s.ask(baremetal.PowerOn))
		require.True(s, s.await(baremetal.StateRunning).On)
	})
}

func TestAWriteAfterAChangeDoesNotRepeatItsJob(t *testing.T) {
	tell(t, onMetal3, func(s story) {
		s.apply("templateID: t")
		s.later()
		s.apply(`templateID: t, templateParameters: '{"a":1}'`)
		require.NoError(s, s.ask(baremetal.PowerOff))
		require.Equal(s, 2, s.await(baremetal.StateStopped).Provisions)

		// Another tool's write does repeat it, or the above would prove nothing.
		s.later()
		s.apply(`templateID: t, templateParameters: '{"a":2}'`)
		label := []byte(`{"metadata":{"labels":{"a":"b"}}}`)
		testenv.Must(s.instances.Patch(s.Context(), "i", types.MergePatchType, label, metav1.PatchOptions{}))(s)
		require.Equal(s, 4, s.await(baremetal.StateStopped).Provisions)
	})
}

func TestOffAndOnEndsWithTheHostOn(t *testing.T) {
	tell(t, onMetal3, func(s story) {
		s.apply("templateID: t")
		s.later()
		require.NoError(s, errors.Join(s.ask(baremetal.PowerOff), s.ask(baremetal.PowerOn)))
		s.await(baremetal.StateRunning)
		for range 20 {
			time.Sleep(50 * time.Millisecond)
			require.True(s, s.await(baremetal.StateRunning).On)
			require.Equal(s, baremetal.StateRunning, baremetal.StateOf(testenv.Must(s.instances.Get(s.Context(), "i", metav1.GetOptions{}))(s)))
		}
	})
}

func TestAWaitForAHubThatIsDownIsBrief(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored := fixture.Instance("i")
		stored.Spec.RunStrategy = osacv1alpha1.RunStrategyHalted
		meta.SetStatusCondition(&stored.Status.Conditions, metav1.Condition{Type: "PowerSynced", Status: "True", Reason: "PowerOn"})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		instances := strictfake.NewClientset(stored).OsacV1alpha1().BareMetalInstances("default")
		require.Equal(t, osacv1alpha1.RunStrategyAlways, testenv.Must(baremetal.PowerOn(ctx, instances, "i", metav1.PatchOptions{}))(t).Spec.RunStrategy)
		require.NoError(t, ctx.Err())
	})
}

func TestFailuresHaveTheirCauses(t *testing.T) {
	failing := simulate.HubOptions{
		RunTemplate: func(templateID, _ string) error { return map[string]error{"bad": errors.New("no disk")}[templateID] },
		Deprovision: func(string) error { return errors.New("no network") },
	}
	tell(t, failing, func(s story) {
		s.apply("templateID: bad, runStrategy: Always")
		require.ErrorContains(s, baremetal.Failure(s.later()), "no disk")
		s.apply("templateID: noop, runStrategy: Always")
		s.await(baremetal.StateRunning)
		s.apply("templateID: good, runStrategy: Always")
		s.later()
		require.NoError(s, s.instances.Delete(s.Context(), "i", metav1.DeleteOptions{}))
		require.ErrorContains(s, baremetal.Failure(s.later()), "no network")
	})
	tell(t, simulate.HubOptions{}, func(s story) {
		s.apply("templateID: t, networkAttachments: [{subnetRef: a, primary: true}, {subnetRef: b}]")
		stuck := s.later()
		require.Empty(s, stuck.Spec.ExternalHostID)
		require.ErrorContains(s, baremetal.Failure(stuck), "more than one")
	})
	tell(t, simulate.HubOptions{Revision: simulate.Newer}, func(s story) {
		s.apply("templateID: t, selector: {hostSelector: {a: b}}, networkAttachments: [{subnetRef: a}]")
		require.ErrorContains(s, baremetal.Failure(s.later()), "interface")
	})
}
