#!/usr/bin/env bash
# Removes one version of this module from Go's module cache, which would take an unreleased one for final.
#
#   forget.sh VERSION
set -euo pipefail
cd "$(dirname "$0")/.."

version=${1:?name the version to forget}
module=$(go list -m)
cache=$(go env GOMODCACHE)
if [[ -d $cache/$module@$version ]]; then
  chmod -R u+w "$cache/$module@$version"
  rm -rf "${cache:?}/$module@$version"
fi
rm -f "$cache/cache/download/$module/@v/$version".{info,lock,mod,zip,ziphash}
