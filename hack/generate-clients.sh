#!/usr/bin/env bash
# Writes the apply builders, clients, listers and informers of the tree in the current folder. BIN holds the generators.
#
#   generate-clients.sh OPENAPI-FILE
set -euo pipefail

module=github.com/ironpool-dev/ironpool
groups=(api/*/v[0-9]*)
groups=("${groups[@]#api/}")
packages=("${groups[@]/#/$module/api/}")

rm -rf applyconfiguration clientset listers informers
"$BIN/applyconfiguration-gen" --openapi-schema "$1" \
  --output-dir applyconfiguration --output-pkg "$module/applyconfiguration" "${packages[@]}"
"$BIN/client-gen" --clientset-name versioned --input-base "$module/api" "${groups[@]/#/--input=}" \
  --apply-configuration-package "$module/applyconfiguration" \
  --output-dir clientset --output-pkg "$module/clientset"
for package in scheme fake; do
  sed "s/PACKAGE/$package/" "$(dirname "$0")/addtoscheme.go.tmpl" >"clientset/versioned/$package/zz_generated.addtoscheme.go"
done
"$BIN/lister-gen" --output-dir listers --output-pkg "$module/listers" "${packages[@]}"
"$BIN/informer-gen" --versioned-clientset-package "$module/clientset/versioned" --listers-package "$module/listers" \
  --output-dir informers --output-pkg "$module/informers" "${packages[@]}"
