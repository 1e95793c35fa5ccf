// Package karpenter has the generated decoders of Karpenter's NodePool and NodeClaim.
package karpenter
