#!/usr/bin/env bash
# The steps of a pipeline, for any CI system. Run it in the checkout, with a kubeconfig of the role in role.yaml.
#
#   pipeline.sh pull-request FOLDER BASE-COMMIT    prints a comment. It exits with 3 on a disruption, and 1 on an error
#   pipeline.sh merged FOLDER                      waits until the cluster has carried the files out
set -euo pipefail

case ${1:-} in
pull-request)
  folder=$2 base=$(mktemp -d)
  trap 'rm -rf "$base"' EXIT
  git archive "$3" | tar -x -C "$base"
  # The pull request may add the folder, or remove it.
  now=$folder before=$base/$folder
  [[ -d $now ]] || now=/dev/null
  [[ -d $before ]] || before=/dev/null
  ironpool plan --gitops -f "$now" --base "$before" --other-kinds apply --fail-on disruption -o markdown
  ;;
merged)
  ironpool wait -f "$2" --timeout 2h
  ;;
*)
  echo "usage: $0 pull-request FOLDER BASE-COMMIT | merged FOLDER" >&2
  exit 2
  ;;
esac
