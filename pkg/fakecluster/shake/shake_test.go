//go:build !realserver

package shake_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/shake"
)

// flaw is what is wrong with the test's controller.
type flaw string

// subject gives the ConfigMap "site" a Secret, a Service, a Pod and a record in a directory outside the cluster.
type subject struct {
	flaw   flaw
	client kubernetes.Interface
	sites  corelisters.ConfigMapNamespaceLister
	pods   corelisters.PodNamespaceLister
	// directory is the world outside.
	directory *sync.Map
	started   string
}

const finalizer = "example.test/directory"

func (s *subject) run(ctx context.Context, config *rest.Config) error {
	s = &subject{flaw: s.flaw, directory: s.directory, client: kubernetes.NewForConfigOrDie(config), started: time.Now().String()}
	factory := informers.NewSharedInformerFactory(s.client, time.Minute)
	s.sites, s.pods = factory.Core().V1().ConfigMaps().Lister().ConfigMaps("default"), factory.Core().V1().Pods().Lister().Pods("default")
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	add := func(any) { queue.Add("site") }
	for _, informer := range []cache.SharedIndexInformer{factory.Core().V1().ConfigMaps().Informer(), factory.Core().V1().Pods().Informer()} {
		resync := time.Minute
		if s.flaw == "gives up" || s.flaw == "stamps the time" {
			resync = 0
		}
		handler := cache.ResourceEventHandlerFuncs{AddFunc: add, UpdateFunc: func(_, object any) { add(object) }, DeleteFunc: add}
		if _, err := informer.AddEventHandlerWithResyncPeriod(handler, resync); err != nil {
			return err
		}
	}
	factory.Start(ctx.Done())
	defer factory.Shutdown()
	factory.WaitForCacheSync(ctx.Done())
	context.AfterFunc(ctx, queue.ShutDown)
	for key, done := queue.Get(); !done; key, done = queue.Get() {
		if err := s.reconcile(ctx); err != nil && s.flaw != "gives up" {
			queue.AddRateLimited(key)
		}
		queue.Done(key)
	}
	return nil
}

func (s *subject) reconcile(ctx context.Context) error {
	cached, err := s.sites.Get("site")
	if err != nil {
		return nil //nolint:nilerr // It is gone.
	}
	site, sites := cached.DeepCopy(), s.client.CoreV1().ConfigMaps("default")
	if site.DeletionTimestamp != nil {
		if s.flaw != "lets go too early" {
			s.directory.Delete("site")
		}
		site.Finalizers = nil
		if _, err = sites.Update(ctx, site, metav1.UpdateOptions{}); err == nil {
			s.directory.Delete("site")
		}
		return err
	}
	if len(site.Finalizers) == 0 {
		site.Finalizers = []string{finalizer}
		_, err = sites.Update(ctx, site, metav1.UpdateOptions{})
		return err
	}
	// The cache may show a site that is long gone, whose record nothing would then remove.
	if _, err := sites.Get(ctx, "site", metav1.GetOptions{}); err != nil {
		return err
	}
	s.directory.Store("site", true)
	pod, err := s.ensureChildren(ctx, site)
	if err != nil {
		return err
	}

	site.Annotations = map[string]string{"pod": pod}
	switch s.flaw {
	case "stamps the time":
		site.Annotations["seen"] = time.Now().Format(time.RFC3339)
	case "counts its passes":
		passes, _ := strconv.Atoi(cached.Annotations["passes"])
		site.Annotations["passes"] = strconv.Itoa(passes + 1)
	case "notes its start":
		site.Annotations["started"] = s.started
	}
	_, err = sites.Update(ctx, site, metav1.UpdateOptions{})
	return err
}

func (s *subject) ensureChildren(ctx context.Context, site *corev1.ConfigMap) (pod string, err error) {
	owned := metav1.ObjectMeta{Name: "site", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(site, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}}
	password := &corev1.Secret{ObjectMeta: owned, StringData: map[string]string{"password": fmt.Sprint(rand.Int())}}
	_, err = s.client.CoreV1().Secrets("default").Create(ctx, password, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return "", err
	}
	if err == nil || s.flaw != "takes one child for both" {
		door := &corev1.Service{ObjectMeta: owned, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 80}}}}
		if _, err := s.client.CoreV1().Services("default").Create(ctx, door, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return "", err
		}
	}

	if cached, _ := s.pods.List(labels.Everything()); len(cached) > 0 {
		return slices.MinFunc(cached, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) }).Name, nil
	}
	pods := s.client.CoreV1().Pods("default")
	if s.flaw != "trusts its cache" {
		live, err := pods.List(ctx, metav1.ListOptions{})
		if err != nil || len(live.Items) > 0 {
			return "", cmp.Or(err, errors.New("the cache is behind"))
		}
	}
	owned.Name, owned.GenerateName = "", "site-"
	created, err := pods.Create(ctx, &corev1.Pod{ObjectMeta: owned, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}}}, metav1.CreateOptions{})
	return created.Name, err
}

func scenarioWith(f flaw) shake.Scenario {
	s := &subject{flaw: f, directory: &sync.Map{}}
	sites := func(config *rest.Config) corev1client.ConfigMapInterface {
		return kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("default")
	}
	return shake.Scenario{
		Cluster:    fakecluster.Options{GarbageCollection: true},
		Controller: s.run,
		Setup:      func(context.Context, *rest.Config) error { s.directory.Clear(); return nil },
		Steps: []shake.Step{
			func(ctx context.Context, config *rest.Config) error {
				_, err := sites(config).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "site"}}, metav1.CreateOptions{})
				return err
			},
			func(ctx context.Context, config *rest.Config) error {
				return sites(config).Delete(ctx, "site", metav1.DeleteOptions{})
			},
		},
		Check: func(ctx context.Context, config *rest.Config) error {
			_, err := sites(config).Get(ctx, "site", metav1.GetOptions{})
			if _, isListed := s.directory.Load("site"); isListed && err != nil {
				return errors.New("the directory still has the site")
			}
			return nil
		},
	}
}

func TestASoundControllerHasNoFinding(t *testing.T) { shake.Test(t, scenarioWith("")) }

func TestEachFlawIsFoundAndCanBeRunAlone(t *testing.T) {
	for f, want := range map[flaw]struct{ disturbance, says string }{
		"stamps the time":          {"none", "metadata.annotations.seen went from"},
		"counts its passes":        {"none", "metadata.annotations.passes went from"},
		"notes its start":          {"restart", "metadata.annotations.started went from"},
		"lets go too early":        {"crash/step-2/update/configmaps/1", "the directory still has the site"},
		"takes one child for both": {"lose-reply/step-1/create/secrets/1", "Service default/site is missing"},
		"gives up":                 {"refuse/step-2/update/configmaps/1", "ConfigMap default/site is there, and should not be"},
		"trusts its cache":         {"lag/pods", "times, and not 1"},
	} {
		t.Run(string(f), func(t *testing.T) {
			scenario := scenarioWith(f)
			findings := shake.Explore(t, scenario)
			i := slices.IndexFunc(findings, func(finding shake.Finding) bool {
				return finding.Disturbance == want.disturbance || slices.Contains(finding.Also, want.disturbance)
			})
			require.GreaterOrEqual(t, i, 0, "%v", findings)
			require.Contains(t, findings[i].Description, want.says)
			t.Log(findings[i])

			scenario.Only = want.disturbance
			require.Len(t, shake.Explore(t, scenario), 1)
		})
	}
}

func TestAControllerThatNeverWatchesAgainIsFound(t *testing.T) {
	scenario := scenarioWith("")
	scenario.Controller = func(ctx context.Context, config *rest.Config) error {
		client := kubernetes.NewForConfigOrDie(config).CoreV1()
		watcher, err := client.ConfigMaps("default").Watch(ctx, metav1.ListOptions{TimeoutSeconds: new(int64(1 << 20))})
		if err != nil {
			return err
		}
		for event := range watcher.ResultChan() {
			if event.Type == watch.Added {
				secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "site"}}
				if _, err := client.Secrets("default").Create(ctx, secret, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
					return err
				}
			}
		}
		<-ctx.Done()
		return nil
	}
	var found []string
	for _, finding := range shake.Explore(t, scenario) {
		found = append(append(found, finding.Disturbance), finding.Also...)
	}
	require.Equal(t, []string{"cut/configmaps", "expire/configmaps"}, found)
}

func TestWhatDiffersAnywayIsNoFinding(t *testing.T) {
	scenario := scenarioWith("")
	scenario.Steps = scenario.Steps[:1]
	scenario.Controller = func(ctx context.Context, config *rest.Config) error {
		go func() { <-make(chan struct{}) }() // A leak is no deadlock.
		client := kubernetes.NewForConfigOrDie(config).CoreV1()
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			site, err := client.ConfigMaps("default").Get(ctx, "site", metav1.GetOptions{})
			secrets, listErr := client.Secrets("default").List(ctx, metav1.ListOptions{})
			if err != nil || listErr != nil || len(secrets.Items) > 0 {
				return
			}
			_, _ = client.Secrets("default").Create(ctx, &corev1.Secret{ // The next pass tries again.
				ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("key-", rand.Int())},
				StringData: map[string]string{"at": fmt.Sprint(time.Now().Unix()), "from": site.ResourceVersion, fmt.Sprint(rand.Int()): "key"},
			}, metav1.CreateOptions{})
		}, 10*time.Second)
		return nil
	}
	shake.Test(t, scenario)
}

// polling is a controller that makes a pass over the site each minute.
func polling(pass func(context.Context, corev1client.CoreV1Interface, *corev1.ConfigMap)) shake.Step {
	return func(ctx context.Context, config *rest.Config) error {
		client := kubernetes.NewForConfigOrDie(config).CoreV1()
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if site, err := client.ConfigMaps("default").Get(ctx, "site", metav1.GetOptions{}); err == nil {
				pass(ctx, client, site)
			}
		}, time.Minute)
		return nil
	}
}

func TestASlowControllerWithAnIgnoredHeartbeatHasNoFinding(t *testing.T) {
	scenario := scenarioWith("")
	scenario.Controller = polling(func(ctx context.Context, client corev1client.CoreV1Interface, site *corev1.ConfigMap) {
		site.Data = map[string]string{"seen": time.Now().String(), "ready": fmt.Sprint(time.Since(site.CreationTimestamp.Time) > 2*time.Minute)}
		_, _ = client.ConfigMaps("default").Update(ctx, site, metav1.UpdateOptions{}) // The next pass tries again.
	})
	scenario.Steps[1] = func(ctx context.Context, config *rest.Config) error {
		site, err := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("default").Get(ctx, "site", metav1.GetOptions{})
		return cmp.Or(err, testenv.Want(site.Data["ready"], "true"))
	}
	require.Len(t, shake.Explore(t, scenario), 1)
	scenario.Ignore = []string{"data.seen"}
	shake.Test(t, scenario)
}
