// Package ours has the generated decoders of ironpool's kinds.
package ours
