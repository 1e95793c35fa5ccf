#!/usr/bin/env bash
# Writes HEAD for an older Kubernetes minor to dist/, as a tree and as a module zip. It has all that needs no Karpenter.
#
#   dist-minor.sh MINOR VERSION      such as 0.36 v0.1.0
set -euo pipefail
: "${BIN:?run make dist}"
minor=$1 version=$2-k8s.${1#0.}

# The versions that it is generated and checked with, and the oldest Go that the minor takes.
case $minor in
0.36) generators=v0.36.3 controller_runtime=v0.24.1 go=1.26.0 ;;
*)
  echo "K8S is $minor: the only older minor is 0.36, and with no K8S you get main's" >&2
  exit 1
  ;;
esac

checkout=$PWD
module=$(go list -m)
tree=$checkout/dist/k8s-$minor
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# require FOLDER NAME VERSION starts a module on one version of the Kubernetes libraries.
require() {
  printf 'module %s\n\ngo %s\n' "$2" "$go" >"$1/go.mod"
  for library in api apimachinery apiserver client-go apiextensions-apiserver code-generator component-helpers kube-aggregator pod-security-admission; do
    go -C "$1" mod edit -require "k8s.io/$library@$3"
  done
  go -C "$1" mod edit -require "sigs.k8s.io/controller-runtime@$controller_runtime"
  # Those bring every other library at a version that a module on the minor has already. These few they do not bring.
  for library in github.com/{BurntSushi/toml,go-json-experiment/json,robfig/cron/v3,vincent-petithory/dataurl}; do
    go -C "$1" mod edit -require "$(go -C "$checkout" list -m -f '{{.Path}}@{{.Version}}' "$library")"
  done
}

echo "building the generators of $generators"
mkdir -p "$scratch/generators" "$scratch/tree"
require "$scratch/generators" generators "$generators"
go -C "$scratch/generators" build -mod=mod -o "$BIN/k8s-$minor/" k8s.io/code-generator/cmd/{applyconfiguration,client,lister,informer}-gen

git archive HEAD LICENSE ./*.go api docs/reference/api.md examples internal pkg | tar -x -C "$scratch/tree"
go run ./hack/openapi >"$scratch/openapi.json"
cd "$scratch/tree"
grep -v '^#\|^$' "$checkout/internal/minor/left-out.txt" | xargs rm -r
grep -rlZ '^//go:build realserver' . | xargs -0 rm
find internal/minor -name "*_k${minor#0.}.go" | while read -r twin; do
  rm "${twin%_k*}_k37.go"
  sed -i 1,2d "$twin" # its build tag
done

require . "$module" "$generators"
GOFLAGS=-mod=mod go build ./api/*/v[0-9]*
GOFLAGS=-mod=mod BIN=$BIN/k8s-$minor "$checkout/hack/generate-clients.sh" "$scratch/openapi.json"
if grep -rlE '"(sigs.k8s.io/karpenter|github.com/awslabs/operatorpkg)' --include '*.go' .; then
  echo "those files need Karpenter: name them, or their packages, in internal/minor/left-out.txt" >&2
  exit 1
fi
go mod tidy
go vet ./...

# Asking for the minor's first release changes no version in a module that has any of them.
require . "$module" "v$minor.0"
go mod tidy
printf '# ironpool for Kubernetes %s\n\nGenerated from commit %s of main, which has the manual.\n' "$minor" "$(git -C "$checkout" rev-parse HEAD)" >README.md

rm -rf "$tree"
mkdir -p "$checkout/dist"
cp -R . "$tree"
go -C "$checkout/hack/tools" run ./dist "$checkout" "$version" "$tree"
