// Package lossless makes an Update of ironpool's kinds change only what the caller changed.
//
// A Go type drops the fields that it lacks. So on a cluster that is newer than the program, a plain Get and Update
// erases them, and that can replace every node of a class. A client that is made from Config keeps them:
//
//	manager, err := ctrl.NewManager(lossless.Config(config), ctrl.Options{})
//
// Unknown fields stay at any depth, also in the entries of lists, and a value that did not change keeps its spelling
// and its owner. An entry that is removed, or a pointer that is set to nil, takes its unknown fields with it.
// If it is not clear which entry of a list was changed, and an unknown field would be lost, the Update fails and names it.
//
// Each Update and UpdateStatus costs one more Get, and needs the right to get the object.
// Other kinds, other verbs and unstructured objects are sent as they are.
package lossless

import (
	"net/http"

	"k8s.io/client-go/rest"
)

// Config returns a copy of config whose clients lose nothing in an Update or an UpdateStatus of ironpool's kinds.
func Config(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return transport{next} })
	return config
}
