#!/usr/bin/env bash
# Removes every version of this module from Go's module cache, which would take an unreleased one for final.
set -euo pipefail
cd "$(dirname "$0")/.."

module=$(go list -m)
cache=$(go env GOMODCACHE)
shopt -s nullglob
for version in "$cache/$module"@*; do
  chmod -R u+w "$version"
  rm -rf "$version"
done
rm -rf "${cache:?}/cache/download/$module"
