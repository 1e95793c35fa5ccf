package operator

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (c safeClient) Status() client.SubResourceWriter { return c.SubResource("status") }

func (c safeClient) SubResource(name string) client.SubResourceClient {
	if name != "status" {
		return c.Client.SubResource(name)
	}
	return safeStatus{SubResourceClient: c.Client.SubResource(name), kinds: c.kinds}
}

// safeStatus is safeClient for the subresource status.
type safeStatus struct {
	client.SubResourceClient
	kinds handledKinds
}

func (s safeStatus) Update(ctx context.Context, object client.Object, options ...client.SubResourceUpdateOption) error {
	stock := func(ctx context.Context, _ metav1.PatchOptions) error {
		return s.SubResourceClient.Update(ctx, object, options...)
	}
	h := s.kinds.typed(object)
	if h == nil || new(client.SubResourceUpdateOptions).ApplyOptions(options).SubResourceBody != nil {
		return stock(ctx, metav1.PatchOptions{})
	}
	return h.write(object, "status", metav1.PatchOptions{}, stock).Update(ctx, object)
}

func (s safeStatus) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	stock := func(ctx context.Context, _ metav1.PatchOptions) error {
		return s.SubResourceClient.Patch(ctx, object, patch, options...)
	}
	h := s.kinds.typed(object)
	if h == nil || new(client.SubResourcePatchOptions).ApplyOptions(options).SubResourceBody != nil {
		return stock(ctx, metav1.PatchOptions{})
	}
	return sendPatch(ctx, h.write(object, "status", metav1.PatchOptions{}, stock), object, patch)
}
