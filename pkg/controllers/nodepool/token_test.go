package nodepool

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

func TestPruneKeepsTheTokensThatAMachineMayNeed(t *testing.T) {
	pool := fixture.Pool("p")
	pool.UID = "p"
	token := func(hash string, created time.Time) *corev1.Secret {
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
			Name: tokenName(pool.Name, hash), Namespace: namespace, CreationTimestamp: metav1.NewTime(created),
			OwnerReferences: []metav1.OwnerReference{{Name: pool.Name, UID: pool.UID, Controller: new(true)}},
		}}
	}
	claim := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{
		Labels:      map[string]string{karpv1.NodePoolLabelKey: pool.Name},
		Annotations: map[string]string{karpenterv1beta1.AnnotationConfigHash: "claimed"},
	}}
	longAgo := time.Now().Add(-time.Hour)
	for title, c := range map[string]struct {
		hashChanged time.Time
		want        []string
	}{
		"Karpenter may not have seen the new hash": {time.Now().Add(time.Hour), []string{"token-p-current", "token-p-claimed", "token-p-unused"}},
		"it has": {longAgo, []string{"token-p-current", "token-p-claimed"}},
	} {
		t.Run(title, func(t *testing.T) {
			kube := fake.NewClientset(token("current", c.hashChanged), token("claimed", longAgo), token("unused", longAgo))
			secrets := corev1informers.NewTypedSecretInformer(kube, namespace, 0, secretIndexers())
			go secrets.RunWithContext(t.Context())
			require.True(t, cache.WaitFor(t.Context(), "", secrets.HasSyncedChecker()))
			claims := cache.NewTypedSharedIndexInformer[*karpv1.NodeClaim](cache.NewSharedIndexInformer(nil, claim, 0, cache.Indexers{}))
			require.NoError(t, claims.AddTypedIndexers(cache.TypedIndexers[*karpv1.NodeClaim]{byPool: poolOf[*karpv1.NodeClaim]}))
			require.NoError(t, claims.GetStore().Add(claim))

			client := kube.CoreV1().Secrets(namespace)
			published := tokens{queue: controller.NewQueue[string](t.Context()), client: client, secrets: secrets, claims: claims.GetTypedIndexer()}
			require.NoError(t, published.prune(t.Context(), pool, "current", karpenter.Machine{}))
			var left []string
			for _, secret := range testenv.Must(client.List(t.Context(), metav1.ListOptions{}))(t).Items {
				left = append(left, secret.Name)
			}
			require.ElementsMatch(t, c.want, left)
		})
	}
}
