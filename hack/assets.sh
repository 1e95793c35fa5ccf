#!/usr/bin/env bash
# Gets the programs of the test control plane into BIN, unless it or KUBEBUILDER_ASSETS has them.
set -euo pipefail
: "${BIN:?run make assets}"
mkdir -p "$BIN"

provided() { [[ -n ${KUBEBUILDER_ASSETS:-} && -x $KUBEBUILDER_ASSETS/$1 ]]; }

# conda-forge's etcd is too old to serve streaming lists, so it is always built.
if ! provided etcd && [[ ! $BIN/etcd -nt hack/tools/go.mod || ! $BIN/etcd -nt hack/tools/etcd/main.go ]]; then
  echo "building etcd from its Go module (a minute or two, once)"
  go -C hack/tools build -o "$BIN/" ./etcd
  touch "$BIN/etcd"
fi

missing=()
for name in kube-apiserver kube-controller-manager; do
  provided "$name" || [[ -x $BIN/$name ]] || missing+=("$name")
done
((${#missing[@]})) || exit 0

if command -v micromamba >/dev/null; then
  echo "getting ${missing[*]} 1.34.3 from conda-forge"
  scratch=$(mktemp -d "$BIN/conda.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  if micromamba create --yes --quiet --prefix "$scratch/env" --override-channels --channel conda-forge kubernetes-server=1.34.3; then
    mv "${missing[@]/#/$scratch/env/bin/}" "$BIN/"
    exit 0
  fi
  echo "micromamba failed, so Go builds them instead" >&2
fi

version=$(go -C hack/kubernetes list -m -f '{{.Version}}' k8s.io/kubernetes)
echo "building ${missing[*]} $version from Go modules (about 20 CPU minutes, once)"
go -C hack/kubernetes build -o "$BIN/" -ldflags "-X k8s.io/component-base/version.gitVersion=$version" "${missing[@]/#/k8s.io/kubernetes/cmd/}"
