package nodepool

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	corev1informers "k8s.io/client-go/informers/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

const (
	// labelToken keeps other Secrets out of the cache.
	labelToken = karpenterv1beta1.GroupName + "/token"
	// tokenGrace is how long after a new hash Karpenter may still make a claim with the old one.
	tokenGrace = 10 * time.Second
)

// tokens publishes the Secrets that tell a node class controller what a pool's machines boot.
type tokens struct {
	region  string
	queue   controller.Queue[string]
	client  corev1client.SecretInterface
	secrets cache.TypedSharedIndexInformer[*corev1.Secret]
	claims  cache.TypedIndexer[*karpv1.NodeClaim]
	inputs  *inputs
}

func ownerName(secret *corev1.Secret) string {
	if owner := metav1.GetControllerOf(secret); owner != nil {
		return owner.Name
	}
	return ""
}

func secretIndexers() cache.TypedIndexers[*corev1.Secret] {
	return cache.TypedIndexers[*corev1.Secret]{
		byPool: func(secret *corev1.Secret) ([]string, error) { return []string{ownerName(secret)}, nil },
	}
}

func watchTokens(ctx context.Context, running *sync.WaitGroup, r *reconciler, region string) (*tokens, error) {
	secrets := corev1informers.NewTypedFilteredSecretInformer(r.Kube, r.Namespace, 0, secretIndexers(),
		func(options *metav1.ListOptions) { options.LabelSelector = labelToken })
	if err := errors.Join(
		r.Health.Require(ctx, "token Secrets", secrets),
		controller.OnObject(secrets, func(secret *corev1.Secret) { r.queue.Add(ownerName(secret)) }),
	); err != nil {
		return nil, err
	}
	return &tokens{
			region,
			r.queue,
			r.Kube.CoreV1().Secrets(r.Namespace),
			secrets,
			r.claims.GetTypedIndexer(),
			r.inputs,
		}, controller.Start(ctx,
			running,
			secrets,
		)
}

func tokenName(pool, hash string) string { return "token-" + pool + "-" + hash }

func (t *tokens) publish(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, machine karpenter.Machine) error {
	labels, err := t.labels(machine.Stream)
	if err != nil {
		return err
	}
	secretName := tokenName(pool.Name, machine.ConfigHash)
	live, err := fromCache(t.secrets, t.inputs.namespace, secretName)
	if err != nil {
		return err
	}
	if live != nil && metav1.IsControlledBy(live, pool) && string(live.Data[karpenterv1beta1.TokenKeyOSStream]) == machine.Stream &&
		live.Labels[karpenterv1beta1.LabelAMI] == labels[karpenterv1beta1.LabelAMI] &&
		live.Labels[karpenterv1beta1.LabelAMIARM64] == labels[karpenterv1beta1.LabelAMIARM64] {
		return nil
	}
	written, err := t.client.Apply(ctx, corev1ac.Secret(secretName, t.inputs.namespace).
		WithLabels(labels).
		WithOwnerReferences(metav1ac.OwnerReference().WithAPIVersion(karpenterv1beta1.SchemeGroupVersion.String()).
			WithKind(kinds.OpenshiftNodePool).WithName(pool.Name).WithUID(pool.UID).WithController(true)).
		WithData(map[string][]byte{karpenterv1beta1.TokenKeyOSStream: []byte(machine.Stream)}), applyOptions())
	if err != nil {
		err = fmt.Errorf("apply Secret %q: %w", secretName, err)
		if apierrors.IsInvalid(err) {
			return &decision.Blocked{Reason: karpenterv1beta1.ReasonValidationFailed, Cause: err, Retry: true}
		}
		return err
	}
	return controller.AwaitWrite(ctx, t.secrets, written)
}

func (t *tokens) labels(stream string) (map[string]string, error) {
	labels := map[string]string{labelToken: "true"}
	if t.region == "" {
		return labels, nil
	}
	configMap, err := t.inputs.configMaps.get(t.inputs.namespace, decision.BootImagesName)
	if configMap == nil {
		return labels, err
	}
	amd64, arm64, err := decision.AWSImages(configMap, stream, t.region)
	if err != nil {
		return nil, err
	}
	for label, image := range map[string]string{karpenterv1beta1.LabelAMI: amd64, karpenterv1beta1.LabelAMIARM64: arm64} {
		if image != "" {
			labels[label] = image
		}
	}
	return labels, nil
}

// prune deletes the pool's tokens but the current one, and those whose hash its NodePool or a machine has.
func (t *tokens) prune(
	ctx context.Context,
	pool *karpenterv1beta1.OpenshiftNodePool,
	currentHash string,
	rendered karpenter.Machine,
) error {
	secrets, secretsErr := t.secrets.GetTypedIndexer().ByTypedIndex(byPool, pool.Name)
	claims, claimsErr := t.claims.ByTypedIndex(byPool, pool.Name)
	if err := errors.Join(secretsErr, claimsErr); err != nil {
		return err
	}
	currentName := tokenName(pool.Name, currentHash)
	for _, secret := range secrets {
		if left := tokenGrace - time.Since(secret.CreationTimestamp.Time); secret.Name == currentName && left > 0 && len(secrets) > 1 {
			t.queue.AddAfter(pool.Name, left)
			return nil
		}
	}
	needed := sets.New(currentName, tokenName(pool.Name, rendered.ConfigHash))
	for _, claim := range claims {
		needed.Insert(tokenName(pool.Name, claim.Annotations[karpenterv1beta1.AnnotationConfigHash]))
	}
	for _, secret := range secrets {
		if needed.Has(secret.Name) || !metav1.IsControlledBy(secret, pool) {
			continue
		}
		err := t.client.Delete(ctx, secret.Name, *metav1.NewPreconditionDeleteOptions(string(secret.UID)))
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("delete Secret %q: %w", secret.Name, err)
		}
	}
	return nil
}
