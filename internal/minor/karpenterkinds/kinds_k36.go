//go:build ignore

// Package karpenterkinds gives the fast cache Karpenter's kinds.
package karpenterkinds

import "github.com/ironpool-dev/ironpool/internal/sdk/fastcodec"

// Types returns none. The line for 0.36 leaves Karpenter out, since its users pin their own.
func Types() ([]fastcodec.Types, error) { return nil, nil }
