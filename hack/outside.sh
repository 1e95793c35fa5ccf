#!/usr/bin/env bash
# Uses HEAD as a stranger would, from a module outside the checkout: once by git URL, once by module zip.
set -euo pipefail
: "${BIN:?run make test-outside}"

checkout=$PWD
module=$(go list -m)
commit=$(git rev-parse HEAD)
zipped=$(cat "dist/$module/@v/list")
proxy=$(go env GOPROXY)
downloads=$(go env GOMODCACHE)/cache/download
scratch=$(mktemp -d)
# A module cache of its own keeps this unreleased version out of the user's.
export GOMODCACHE=$scratch/modules GOBIN=$scratch/bin
trap 'go clean -modcache; rm -rf "$scratch"' EXIT
export KUBEBUILDER_ASSETS=${KUBEBUILDER_ASSETS:-$BIN}

try() {
  echo "using $module@$2 from $1"
  cp -R "$checkout/hack/testdata/outside" "$scratch/$1"
  cd "$scratch/$1"
  go mod init example.com/operator
  go get "$module@$2" 2>&1 | { grep -v '^go: downloading' || true; }
  go mod tidy 2>&1 | { grep -v '^go: downloading' || true; }
  go install "$module/cmd/ironpool@$2"
  PATH=$GOBIN:$PATH go test -count 1 ./...
  "$GOBIN/ironpool" version
}

(
  export GOPROXY=file://$downloads,$proxy GOPRIVATE=$module
  export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$checkout.insteadOf GIT_CONFIG_VALUE_0=https://$module
  try git "$commit"
)
(
  export GOPROXY=file://$checkout/dist,file://$downloads,$proxy GONOSUMDB=$module
  try zip "$zipped"
)
