// Package minor and the packages below it hold all that differs between Kubernetes 0.37 and 0.36.
//
// Each file that ends in _k37.go has a twin that ends in _k36.go. make dist K8S=0.36 puts the twin in its place.
package minor
