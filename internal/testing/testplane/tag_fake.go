//go:build !realserver

package testplane

// HasReal says that the tests were built with the tag realserver, and so may start kube-apiserver.
const HasReal = false
