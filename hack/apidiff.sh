#!/usr/bin/env bash
# Fails on a change to the Go API that would break a program written against the commit API_BASE.
set -euo pipefail
: "${BIN:?run make verify}" "${API_BASE:?run make verify}"

if ! git cat-file -e "$API_BASE^{commit}"; then
  echo "the API base $API_BASE is not in this clone: fetch the whole history" >&2
  exit 1
fi
module=$(go list -m)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/base"
git archive "$API_BASE" | tar -xf - -C "$scratch/base"

# Programs have no API, and apidiff would count a removed one as a break.
rm -rf "$scratch"/base/{cmd,examples,hack}
(cd "$scratch/base" && "$BIN/apidiff" -m -w ../base.api "$module")
breaks=$("$BIN/apidiff" -m -incompatible "$scratch/base.api" "$module" 2> >(grep -v '^Ignoring internal package' >&2))
# A new kind adds methods to the generated interfaces, which programs embed rather than implement.
breaks=$(grep -vE '^- \./(clientset|informers|listers)[^ ]*\.[A-Za-z0-9]+\.[A-Za-z0-9]+: added$' <<<"$breaks" || true)
if [[ -n $breaks ]]; then
  printf 'incompatible with %s:\n%s\n' "$API_BASE" "$breaks" >&2
  exit 1
fi
echo "the Go API is compatible with $API_BASE"
