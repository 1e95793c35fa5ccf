#!/usr/bin/env bash
# Copies each example into a module of its own, as a reader would, and runs its tests there with no binary.
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD
module=$(go list -m)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset KUBEBUILDER_ASSETS

for example in $(go list -f '{{.Dir}}' ./examples/...); do
  name=$(basename "$example")
  lines=$(find "$example" -name '*.go' ! -name '*_test.go' -exec cat {} + | wc -l)
  if ((lines > 250)) || [[ ! -f $example/README.md ]]; then
    echo "$example needs a README.md and at most 250 lines besides its tests; it has $lines" >&2
    exit 1
  fi
  cp -R "$example" "$scratch/$name"
  (
    cd "$scratch/$name"
    go mod init "example.com/$name" 2>/dev/null
    go mod edit -require "$module@v0.0.0" -replace "$module=$checkout"
    go mod tidy 2>&1 | { grep -v '^go: \(downloading\|finding\|found\)' || true; }
    go test -count 1 ./...
  )
done
