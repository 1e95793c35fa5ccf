//go:build !realserver

package shake_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	goruntime "runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/fakemanager"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/shake"
)

// textbook keeps a Secret with the size of each ConfigMap and a password, unless the size is "off". With no flaw it is sound.
type textbook struct {
	client.Client
	live client.Reader
	flaw flaw
	// hasFailed says that the last write of the Secret did.
	hasFailed bool
	lock      sync.Mutex
}

func (b *textbook) Reconcile(ctx context.Context, site *corev1.ConfigMap) (ctrl.Result, error) {
	switch b.flaw {
	case "does nothing":
		return ctrl.Result{}, nil
	case "requeues after nanoseconds":
		return ctrl.Result{RequeueAfter: 30}, nil
	case "panics":
		var sizes map[string]string
		sizes["site"] = site.Data["size"] //nolint:staticcheck // That is the flaw.
	case "keeps its finalizer":
		if controllerutil.AddFinalizer(site, finalizer) {
			return ctrl.Result{}, b.Update(ctx, site)
		}
	case "hides a refusal":
		_ = b.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "Not A Name"}})
	case "hides a failed read":
		if err := b.live.Get(ctx, client.ObjectKeyFromObject(site), site); err != nil {
			return ctrl.Result{}, nil
		}
	case "holds a lock":
		b.lock.Lock()
		defer b.lock.Unlock()
	}
	child := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}}
	if site.Data["size"] == "off" {
		return ctrl.Result{}, b.remove(ctx, child)
	}
	err := b.ensure(ctx, site, child)
	if apierrors.IsConflict(err) && b.flaw == "hides a conflict" {
		return ctrl.Result{}, nil
	}
	if b.hasFailed = apierrors.IsInternalError(err); b.hasFailed && b.flaw == "deletes what it cannot update" {
		return ctrl.Result{}, errors.Join(err, b.Delete(ctx, child))
	}
	return ctrl.Result{}, err
}

func (b *textbook) remove(ctx context.Context, child *corev1.Secret) error {
	if err := b.Get(ctx, client.ObjectKeyFromObject(child), child); err != nil {
		return client.IgnoreNotFound(err)
	}
	if b.flaw == "deletes by name" {
		return client.IgnoreNotFound(b.Delete(ctx, child))
	}
	return client.IgnoreNotFound(b.Delete(ctx, child, client.Preconditions{UID: &child.UID, ResourceVersion: &child.ResourceVersion}))
}

func (b *textbook) ensure(ctx context.Context, site *corev1.ConfigMap, child *corev1.Secret) error {
	fresh := fmt.Appendf(nil, "secret-%x", rand.Int64())
	_, err := controllerutil.CreateOrUpdate(ctx, b.Client, child, func() error {
		if child.Data == nil {
			child.Data = map[string][]byte{"password": fresh, "zone": {"abc"[rand.IntN(3)]}}
		}
		if b.hasFailed && b.flaw == "starts over after a failure" {
			child.Data["password"] = fresh
		}
		if b.flaw != "knows no jump" || string(child.Data["size"])+site.Data["size"] != "13" {
			child.Data["size"] = []byte(site.Data["size"])
		}
		return controllerutil.SetControllerReference(site, child, b.Scheme())
	})
	if err != nil || (b.flaw != "copies" && b.flaw != "copies what it did not store") {
		return err
	}
	if b.flaw == "copies" {
		fresh = child.Data["password"]
	}
	copied := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: "copy"}, Data: map[string][]byte{"password": fresh}}
	return client.IgnoreAlreadyExists(b.Create(ctx, copied))
}

func (f flaw) setUp(manager ctrl.Manager) error {
	b := &textbook{Client: manager.GetClient(), live: manager.GetAPIReader(), flaw: f}
	if f == "indexes jobs" {
		if err := manager.GetFieldIndexer().IndexField(context.Background(), &batchv1.Job{}, "none", func(client.Object) []string { return nil }); err != nil {
			return err
		}
	}
	isWanted := predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool {
		return f != "skips what is there at its start" || e.Object.(*corev1.ConfigMap).Data["size"] == "1"
	}}
	made := ctrl.NewControllerManagedBy(manager).For(&corev1.ConfigMap{}, builder.WithPredicates(isWanted))
	if f == "holds a lock" {
		made.WithOptions(controller.Options{MaxConcurrentReconciles: 4})
	}
	if f != "hides a conflict" && f != "skips what is there at its start" {
		made.Owns(&corev1.Secret{})
	}
	return made.Complete(reconcile.AsReconciler(b.Client, b))
}

func newSite(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"size": "1"}}
}

// lifeOfASite creates the site, and then gives it each size in turn. The size "gone" deletes it.
func lifeOfASite(f flaw, sizes ...string) shake.Scenario {
	steps := []shake.Step{shake.Create(newSite("site"))}
	for _, size := range sizes {
		step := shake.Patch(newSite("site"), fmt.Sprintf("data: {size: %q}", size))
		if size == "gone" {
			step = shake.Delete(newSite("site"))
		}
		steps = append(steps, step)
	}
	return shake.Scenario{Cluster: fakecluster.Options{GarbageCollection: true}, Controller: fakemanager.Controller(ctrl.Options{}, f.setUp), Steps: steps}
}

func TestTheTextbookControllerHasNoFinding(t *testing.T) {
	shake.Test(t, lifeOfASite("", "2", "3", "gone"))
	shake.Test(t, lifeOfASite("", "off", "2"))
	shake.Test(t, lifeOfASite("copies"))
}

func TestEachVerdictAndEachDisturbanceCatchesItsOwnFlaw(t *testing.T) {
	for f, want := range map[flaw]struct{ sizes, name, disturbances string }{
		"does nothing":                     {"", "idle", "none"},
		"requeues after nanoseconds":       {"", "hot-loop", "none"},
		"panics":                           {"", "panic", "none"},
		"keeps its finalizer":              {"gone", "finalizer/" + finalizer, "none"},
		"hides a refusal":                  {"", "refused/create/secrets", "none"},
		"deletes what it cannot update":    {"2", "deleted/Secret", "refuse/step-2/update/secrets/1"},
		"starts over after a failure":      {"2", "replaced/Secret/data.password", "refuse/step-2/update/secrets/1"},
		"copies what it did not store":     {"", "unequal/Secret/data.password", `(crash|refuse|lose-reply)/step-1/create/secrets/\d`},
		"hides a failed read":              {"", "state/Secret/default/site", "fail-read/step-1/get/configmaps/1"},
		"hides a conflict":                 {"2", "state/Secret/data.size", "conflict/step-2/update/secrets/1"},
		"skips what is there at its start": {"2", "state/Secret/data.size", "down/step-2|expire/configmaps"},
		"knows no jump":                    {"2 3", "state/Secret/data.size", "down/steps-2-3"},
		"deletes by name":                  {"off 2", "deleted/Secret", "stale/step-3/unsettled"},
	} {
		t.Run(string(f), func(t *testing.T) {
			scenario := lifeOfASite(f, strings.Fields(want.sizes)...)
			findings := shake.Explore(t, scenario)
			require.Len(t, findings, 1)
			require.Equal(t, want.name, findings[0].Name, findings[0])
			for _, disturbance := range append(findings[0].Also, findings[0].Disturbance) {
				require.Regexp(t, "^("+want.disturbances+")$", disturbance)
			}
			t.Log(findings[0])
		})
	}
}

func TestARunWhoseClockStopsEndsWithAReport(t *testing.T) {
	t.Parallel()
	findings := shake.Explore(t, shake.Scenario{Controller: func(context.Context, *rest.Config) error {
		var never sync.Mutex
		never.Lock()
		never.Lock() // That is the flaw.
		return nil
	}})
	require.Len(t, findings, 1)
	require.Regexp(t, "(?s)no progress in real time.*verdicts_test.go", findings[0].Description)
}

func TestAFindingCanBeSkippedByEitherName(t *testing.T) {
	for _, name := range []string{"state/Secret/data.size", "down/steps-2-3"} {
		scenario := lifeOfASite("knows no jump", "2", "3")
		scenario.Only, scenario.Skip = "down/steps-2-3", []string{name}
		shake.Test(t, scenario)
	}
}

func TestSkipIsOfferedOnlyWhereItWorks(t *testing.T) {
	for f, isOffered := range map[flaw]bool{"stamps the time": false, "counts its passes": false, "notes its start": true} {
		scenario := scenarioWith(f)
		scenario.Only = "restart"
		findings := shake.Explore(t, scenario)
		require.Len(t, findings, 1)
		require.Equal(t, isOffered, strings.Contains(findings[0].String(), "add to Skip"), findings[0])
	}
}

func TestADeniedRightIsNamed(t *testing.T) {
	scenario := lifeOfASite("indexes jobs")
	scenario.User = "operator"
	scenario.Cluster.Objects = []runtime.Object{
		&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "r"}, Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"*"}, Verbs: []string{"*"}}}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "r"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "r"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "operator"}},
		},
	}
	findings := shake.Explore(t, scenario)
	require.Len(t, findings, 1)
	require.Contains(t, findings[0].Description, "denied: list jobs")
}

func TestAStepMayWaitBrieflyForTheController(t *testing.T) {
	scenario := lifeOfASite("")
	scenario.Steps[0] = func(ctx context.Context, config *rest.Config) error {
		if err := shake.Create(newSite("site"))(ctx, config); err != nil {
			return err
		}
		time.Sleep(500 * time.Millisecond)
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("default").Get(ctx, "site", metav1.GetOptions{})
		return err
	}
	shake.Test(t, scenario)
}

func TestARequestUnderALockStopsNothing(t *testing.T) {
	scenario := lifeOfASite("holds a lock")
	scenario.Cluster.Objects, scenario.Only = []runtime.Object{newSite("a"), newSite("b"), newSite("c")}, "restart"
	shake.Test(t, scenario)
}

// A controller that follows sample-controller writes to client-go's scheme as it starts, and every client reads that.
func TestNoRunMakesARequestWhileAnotherStarts(t *testing.T) {
	defer goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(4))
	var starting, overlaps atomic.Int32
	scenario := lifeOfASite("")
	run := scenario.Controller
	scenario.Controller = func(ctx context.Context, config *rest.Config) error {
		starting.Add(1)
		for range 2000 {
			goruntime.Gosched()
		}
		starting.Add(-1)
		testenv.Intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			overlaps.Add(starting.Load())
			return next.RoundTrip(request)
		})
		return run(ctx, config)
	}
	shake.Test(t, scenario)
	require.Zero(t, overlaps.Load())
}

func TestManyDifferentReadsAreNoHotLoopButManyOfOneAre(t *testing.T) {
	for reads, want := range map[int]int{3001: 0, 1: 1} {
		findings := shake.Explore(t, shake.Scenario{Only: "none", Skip: []string{"idle"}, Controller: func(ctx context.Context, config *rest.Config) error {
			secrets := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("default")
			for i := 0; ctx.Err() == nil && (reads == 1 || i < reads); i++ {
				_, _ = secrets.Get(ctx, fmt.Sprint("s", i%reads), metav1.GetOptions{}) // None exists.
			}
			<-ctx.Done()
			return nil
		}})
		require.Len(t, findings, want)
	}
}

func TestWhatGoesWrongByChanceIsOneFinding(t *testing.T) {
	scenario, runs := lifeOfASite(""), 0
	scenario.Setup = func(context.Context, *rest.Config) error { runs++; return nil }
	scenario.Check = func(context.Context, *rest.Config) error { return testenv.Want(runs%5 != 0, true) }
	findings := shake.Explore(t, scenario)
	require.Len(t, findings, 1)
	require.Equal(t, "none", findings[0].Disturbance)
	require.Contains(t, findings[0].Description, "race")
}
