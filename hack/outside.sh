#!/usr/bin/env bash
# Uses HEAD as a stranger would, from a module outside the checkout: by replace, by git URL and by module zip.
set -euo pipefail
: "${BIN:?run make test-outside}"

checkout=$PWD
module=$(go list -m)
commit=$(git rev-parse HEAD)
zipped=${VERSION:?run make test-outside}
proxy=$(go env GOPROXY)
scratch=$(mktemp -d)
trap '"$checkout/hack/forget.sh" "$zipped"; rm -rf "$scratch"' EXIT
export KUBEBUILDER_ASSETS=${KUBEBUILDER_ASSETS:-$BIN}

quietly() { "$@" 2>&1 | { grep -v '^go: downloading' || true; }; }

begin() {
  echo "using $module from $1"
  export GOBIN=$scratch/$1-bin
  cp -R "$checkout/hack/testdata/outside" "$scratch/$1"
  cd "$scratch/$1"
  go mod init example.com/operator
}

finish() {
  quietly go mod tidy
  PATH=$GOBIN:$PATH go test -count 1 ./...
  "$GOBIN/ironpool" version
}

try() {
  begin "$1"
  quietly go get "$module@$2"
  quietly go install "$module/cmd/ironpool@$2"
  finish
}

(
  begin checkout
  go mod edit -require "$module@v0.0.0" -replace "$module=$checkout"
  go -C "$checkout" install ./cmd/ironpool
  finish
)
(
  export GOPRIVATE=$module
  export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$checkout.insteadOf GIT_CONFIG_VALUE_0=https://$module
  try git "$commit"
  "$checkout/hack/forget.sh" "$(go list -m -f '{{.Version}}' "$module")"
)
(
  export GOPROXY=file://$checkout/dist,$proxy GONOSUMDB=$module
  # The same version is built again from each commit, so it may stay neither in the module cache nor in Go's index of that.
  export GODEBUG=goindex=0
  "$checkout/hack/forget.sh" "$zipped"
  try zip "$zipped"
)
