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

server=$BIN/kubernetes-${K8S_SERVER:?run make assets}
programs=(kube-apiserver kube-controller-manager)
if provided kube-apiserver && provided kube-controller-manager; then
  echo "using the Kubernetes in KUBEBUILDER_ASSETS"
  exit 0
fi

if [[ ! -x $server/kube-controller-manager ]]; then
  scratch=$(mktemp -d "$BIN/fetch.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  case $K8S_SERVER in
  1.34)
    echo "getting Kubernetes 1.34.3 from conda-forge; with no micromamba, set K8S_SERVER=1.37"
    micromamba create --yes --quiet --prefix "$scratch/env" --override-channels --channel conda-forge kubernetes-server=1.34.3
    ;;
  1.37)
    version=$(go -C hack/kubernetes list -m -f '{{.Version}}' k8s.io/kubernetes)
    echo "building Kubernetes $version from Go modules (about 20 CPU minutes, once)"
    go -C hack/kubernetes build -o "$scratch/env/bin/" -ldflags "-X k8s.io/component-base/version.gitVersion=$version" \
      "${programs[@]/#/k8s.io/kubernetes/cmd/}"
    ;;
  *)
    echo "K8S_SERVER is $K8S_SERVER, and must be 1.34 or 1.37" >&2
    exit 1
    ;;
  esac
  mkdir -p "$server"
  mv "${programs[@]/#/$scratch/env/bin/}" "$server/"
fi
ln -sf "${programs[@]/#/kubernetes-$K8S_SERVER/}" "$BIN/"
echo "using Kubernetes $K8S_SERVER"
