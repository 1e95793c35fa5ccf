#!/usr/bin/env bash
# Writes HEAD's client for an older Kubernetes minor to dist/: as a tree to commit to a release branch, and as a module zip.
#
#   dist-minor.sh MINOR VERSION      such as 0.36 v0.2.0
set -euo pipefail
: "${BIN:?run make dist}"
minor=$1 version=$2-k8s.${1#0.}

# The generators' version, and the oldest Go that the minor takes.
case $minor in
0.36) generators=v0.36.3 go=1.26.0 ;;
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
  for library in api apimachinery client-go apiextensions-apiserver code-generator; do
    go -C "$1" mod edit -require "k8s.io/$library@$3"
  done
  for library in github.com/{BurntSushi/toml,go-json-experiment/json,vincent-petithory/dataurl}; do
    go -C "$1" mod edit -require "$(go -C "$checkout" list -m -f '{{.Path}}@{{.Version}}' "$library")"
  done
}

echo "building the generators of $generators"
mkdir -p "$scratch/generators" "$scratch/tree"
require "$scratch/generators" generators "$generators"
go -C "$scratch/generators" build -mod=mod -o "$BIN/k8s-$minor/" k8s.io/code-generator/cmd/{applyconfiguration,client,lister,informer}-gen

git archive HEAD LICENSE doc.go client.go api internal/{attachments,await,configversion,convert,fastcodec,fastjson,fielddiff,kinds,restarted,served,threeway,uncached,yamldoc} \
  pkg/{baremetal,fastclient,lossless,manifest,nodepool,osstream,ownwrite,ssa} | tar -x -C "$scratch/tree" --exclude '*_test.go'
go run ./hack/openapi >"$scratch/openapi.json"
cd "$scratch/tree"
# These need controller-runtime, Karpenter, or what client-go first has in 0.37.
rm -r pkg/baremetal/{ctrlclient,index.go} pkg/nodepool/index.go internal/fastjson/{generate,karpenter}

require . "$module" "$generators"
GOFLAGS=-mod=mod go build ./api/*/v[0-9]*
GOFLAGS=-mod=mod BIN=$BIN/k8s-$minor "$checkout/hack/generate-clients.sh" "$scratch/openapi.json"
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
