#!/usr/bin/env bash
# Adds the line for Kubernetes 0.36, from dist/, to an operator on that minor. No version may change.
# Both controller examples run in that module, and the line's own quick tests on its versions.
set -euo pipefail
: "${BIN:?run make test-minor}"

checkout=$PWD
version=${1:?name the version in dist/}
module=$(go list -m)
scratch=$(mktemp -d)
export KUBEBUILDER_ASSETS=${KUBEBUILDER_ASSETS:-$BIN}
export GOPROXY=file://$checkout/dist,$(go env GOPROXY) GONOSUMDB=$module

# The same version is built again from each commit, so it may stay neither in the module cache nor in Go's index of that.
export GODEBUG=goindex=0
trap '"$checkout/hack/forget.sh" "$version"; rm -rf "$scratch"' EXIT
hack/forget.sh "$version"

cd "$scratch"
printf 'package operator\n\nimport _ "sigs.k8s.io/controller-runtime"\n' >operator.go
printf 'module example.com/operator\n\ngo 1.26.3\n' >go.mod
go get sigs.k8s.io/controller-runtime@v0.24.1 k8s.io/{api,apimachinery,client-go,apiextensions-apiserver}@v0.36.3 2>/dev/null
go mod tidy
versions() { go list -m -f '{{.Path}} {{.Version}}' all && grep '^go ' go.mod; }
versions | sort >before

cp "$checkout"/hack/testdata/k8s-minor/* .
cp -R "$checkout"/examples/{controller-runtime,reconciler} .
go get "$module@$version"
go mod tidy
# A module that go.mod does not name gives the build no package. A few of those move once the fakes link gRPC.
named() { awk '{print $1 " "}' go.mod | grep -v '^ *$'; }
if changed=$(versions | sort | comm -23 before - | grep -F -f <(named)); then
  printf 'these versions changed:\n%s\n' "$changed" >&2
  exit 1
fi
if grep karpenter go.mod; then
  echo "the line for 0.36 brings Karpenter" >&2
  exit 1
fi
go test -count 1 ./...

cp -R "$checkout/dist/k8s-0.36" line
cd line
go get k8s.io/{api,apimachinery,apiserver,client-go,apiextensions-apiserver}@v0.36.3 2>/dev/null
go mod tidy
env -u KUBEBUILDER_ASSETS go test ./...
