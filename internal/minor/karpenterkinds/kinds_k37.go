// Package karpenterkinds gives the fast cache Karpenter's kinds.
package karpenterkinds

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ironpool-dev/ironpool/internal/sdk/fastcodec"
	karpenterdecoders "github.com/ironpool-dev/ironpool/internal/sdk/fastjson/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// Types returns NodePool and NodeClaim with their decoders.
func Types() ([]fastcodec.Types, error) {
	types := fastcodec.Types{Scheme: runtime.NewScheme(), Decode: karpenterdecoders.Decode}
	return []fastcodec.Types{types}, karpenter.AddToScheme(types.Scheme)
}
