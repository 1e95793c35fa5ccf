#!/usr/bin/env bash
# Commits the tree that dist-minor.sh has written to a local branch, and touches neither the checkout nor its index.
#
#   branch-minor.sh MINOR
set -euo pipefail
branch=release-k8s-$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

export GIT_INDEX_FILE=$scratch/index
git --work-tree "dist/k8s-$1" add --all --force
tree=$(git write-tree)

parent=()
if tip=$(git rev-parse --quiet --verify "refs/heads/$branch"); then
  if [[ $(git rev-parse "$tip^{tree}") == "$tree" ]]; then
    echo "$branch is up to date"
    exit 0
  fi
  parent=(-p "$tip")
fi
git branch --force "$branch" "$(git commit-tree "${parent[@]}" -m "Generate from $(git rev-parse --short HEAD)" "$tree")"
echo "$branch is at $(git rev-parse --short "$branch")"
