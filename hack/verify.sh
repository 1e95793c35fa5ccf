#!/usr/bin/env bash
# Generates into a copy of the tree and compares, so new and stale files show and the tree is not touched.
set -euo pipefail
: "${BIN:?run make verify}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/have"
git ls-files -z --cached --others --exclude-standard | while IFS= read -r -d '' file; do
  if [[ -e $file ]]; then printf '%s\0' "$file"; fi
done | tar --null -T - -cf - | tar -xf - -C "$scratch/have"
cp -R "$scratch/have" "$scratch/want"
(cd "$scratch/want" && hack/generate.sh)
if ! (cd "$scratch" && diff -ruN have want); then
  echo "generated files are out of date: run make generate" >&2
  exit 1
fi

for module in . hack/tools hack/image hack/lint hack/kubernetes; do
  if ! go -C "$module" mod tidy -diff; then
    echo "$module/go.mod is not tidy: run go mod tidy there" >&2
    exit 1
  fi
done
echo "generated files are current and modules are tidy"
