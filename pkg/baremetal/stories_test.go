package baremetal_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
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

func TestAWriteFailsRatherThanDisturbAHubThatIsBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored := fixture.Instance("i")
		stored.Spec.RunStrategy = osacv1alpha1.RunStrategyHalted
		meta.SetStatusCondition(&stored.Status.Conditions, metav1.Condition{Type: "PowerSynced", Status: "True", Reason: "PowerOn"})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		config := fakecluster.Start(t, fakecluster.Options{Objects: []runtime.Object{stored}}).Config()
		instances := versioned.NewForConfigOrDie(config).OsacV1alpha1().BareMetalInstances("default")
		_, err := baremetal.PowerOn(ctx, instances, "i", metav1.PatchOptions{})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorContains(t, err, "Running, but the spec says Halted")
		require.Equal(t, stored.Spec, testenv.Must(instances.Get(t.Context(), "i", metav1.GetOptions{}))(t).Spec)
	})
}

func TestTenChangesOnAnOperatorWithOneWorker(t *testing.T) {
	tell(t, simulate.HubOptions{Workers: 1, Step: 1100 * time.Millisecond}, func(s story) {
		applyAll := func(parameters string) {
			for i := range 10 {
				spec := osacac.BareMetalInstanceSpec().WithHostType("small").WithTemplateID("t").WithTemplateParameters(parameters)
				testenv.Must(s.instances.Apply(s.Context(), osacac.BareMetalInstance(fmt.Sprint(i), "default").WithSpec(spec), forced))(s)
			}
		}
		applyAll("{}")
		time.Sleep(time.Hour)
		applyAll(`{"a":1}`)
		var calls sync.WaitGroup
		for i := range 10 {
			calls.Go(func() {
				_, err := baremetal.PowerOff(s.Context(), s.instances, fmt.Sprint(i), metav1.PatchOptions{})
				assert.NoError(s, err)
			})
		}
		calls.Wait()
		time.Sleep(time.Hour)
		for _, instance := range testenv.Must(s.instances.List(s.Context(), metav1.ListOptions{}))(s).Items {
			require.Equal(s, simulate.Host{Provisions: 2, Parameters: `{"a":1}`}, s.hub.Host(instance.UID))
		}
	})
}

// Each of these stories keeps a host off for good if its specs are written as they are, and must not through our clients.
func TestNoRestartIsLeftPendingOnAHostThatIsOff(t *testing.T) {
	const settle = ""
	for name, specs := range map[string][]string{
		"a trigger leaves":      {"templateID: t, runStrategy: Halted, restartTrigger: 1", settle, "templateID: t, runStrategy: Always"},
		"a noop with a trigger": {"templateID: noop, runStrategy: Always, restartTrigger: 1"},
		"on during a job": {
			"templateID: t, runStrategy: Halted", settle,
			`templateID: t, runStrategy: Halted, restartTrigger: 1, templateParameters: '{"a":1}'`,
			`templateID: t, runStrategy: Always, restartTrigger: 1, templateParameters: '{"a":1}'`,
		},
	} {
		for _, isOurs := range []bool{true, false} {
			tell(t, onMetal3, func(s story) {
				for _, spec := range specs {
					switch {
					case spec == settle:
						s.later()
					case isOurs:
						s.apply(spec)
					default:
						s.writeAsItIs(spec)
					}
				}
				require.Equal(s, isOurs, s.hub.Host(s.later().UID).On, name)
				if isOurs {
					s.apply(specs[len(specs)-1])
					require.Zero(s, s.hub.Host(s.later().UID).Reboots, "%s: the trigger counts as used", name)
				}
			})
		}
	}
}

// writeAsItIs writes a spec as another tool would, with a 0 for a trigger that it lacks.
func (s story) writeAsItIs(spec string) {
	if _, err := s.instances.Get(s.Context(), "i", metav1.GetOptions{}); err != nil {
		s.apply(strings.Split(spec, ",")[0])
	}
	wanted := testenv.Decode[osacac.BareMetalInstanceSpecApplyConfiguration](s, "{"+spec+"}")
	wanted.WithRestartTrigger(ptr.Deref(wanted.RestartTrigger, 0))
	patch := testenv.Must(json.Marshal(osacac.BareMetalInstanceApplyConfiguration{Spec: wanted}))(s)
	testenv.Must(s.instances.Patch(s.Context(), "i", types.MergePatchType, patch, metav1.PatchOptions{}))(s)
	synctest.Wait()
}

func TestAPowerOnTakesBackARestartThatAnotherToolHasLeftPending(t *testing.T) {
	tell(t, onMetal3, func(s story) {
		s.apply("templateID: t, runStrategy: Halted")
		s.later()
		s.writeAsItIs(`restartTrigger: 1, templateParameters: '{"a":1}'`)
		require.NoError(s, s.ask(baremetal.PowerOn))
		require.True(s, s.hub.Host(s.later().UID).On)
	})
}

func TestOnlyARaiseRestarts(t *testing.T) {
	tell(t, onMetal3, func(s story) {
		for i, step := range []struct{ trigger, reboots int }{{3, 0}, {4, 1}, {3, 1}, {0, 1}, {4, 1}, {5, 2}} {
			s.apply(fmt.Sprint("templateID: t, restartTrigger: ", step.trigger))
			require.Equal(s, step.reboots, s.hub.Host(s.later().UID).Reboots, i)
		}
	})
}

func TestMetal3IgnoresTheRestartOfAHostWithNoImage(t *testing.T) {
	tell(t, onMetal3, func(s story) {
		s.apply("templateID: noop, runStrategy: Always")
		s.later()
		require.ErrorContains(s, s.ask(baremetal.Restart), "Metal3 reboots no such host")
		s.writeAsItIs("restartTrigger: 1")
		require.ErrorContains(s, baremetal.Failure(s.later()), "Metal3 ignores that")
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
	tell(t, simulate.HubOptions{Revision: simulate.WithSelectors}, func(s story) {
		s.apply("templateID: t, selector: {hostSelector: {a: b}}, networkAttachments: [{subnetRef: a}]")
		require.ErrorContains(s, baremetal.Failure(s.later()), "interface")
	})
}
