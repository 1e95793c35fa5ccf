#!/usr/bin/env bash
# Runs other projects' envtest suites, unchanged and from their own modules, against `ironpool fake-cluster`.
# Each argument is MODULE:PACKAGE. It fails if any spec does.
set -euo pipefail
cd "$(dirname "$0")/.."

suites=("$@")
if [ ${#suites[@]} -eq 0 ]; then
  suites=(sigs.k8s.io/controller-runtime:pkg/{client,cache,webhook,metrics/filters} sigs.k8s.io/karpenter:pkg/apis/v1)
fi

work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
go build -o "$work/ironpool" ./cmd/ironpool

# A copy of our go.mod, which may gain the suites' own needs. They then build on the versions that we have built already.
cp go.mod "$work/suites.mod"
cp go.sum "$work/suites.sum"

failed=0
for suite in "${suites[@]}"; do
  module=${suite%%:*} package=${suite#*:}
  go test -modfile "$work/suites.mod" -mod=mod -vet=off -c -o "$work/suite.test" "$module/$package"
  folder=$(go list -modfile "$work/suites.mod" -f '{{.Dir}}' "$module/$package")

  "$work/ironpool" fake-cluster --kubeconfig-out "$work/kubeconfig" 2>"$work/server.log" &
  server=$!
  until [ -e "$work/kubeconfig" ]; do
    kill -0 "$server" || { cat "$work/server.log"; exit 1; }
    sleep 0.1
  done
  # The count below is the verdict, so that the other suites still run.
  (cd "$folder" && USE_EXISTING_CLUSTER=true KUBECONFIG="$work/kubeconfig" "$work/suite.test" -ginkgo.no-color) >"$work/log" 2>&1 || true
  kill "$server"
  wait "$server"

  read -r passed failures < <(sed -nE 's/^(SUCCESS|FAIL)!.* ([0-9]+) Passed \| ([0-9]+) Failed.*/\2 \3/p' "$work/log") || { passed=0; failures=1; }
  echo "$module/$package: $passed of $((passed + failures)) specs pass"
  grep -E '^ *\[(FAIL|PANICKED!)\]' "$work/log" || true
  if [ -n "${SUITE_LOGS:-}" ]; then cp "$work/log" "$SUITE_LOGS/${package//\//-}.log"; fi
  if [ "$passed" -eq 0 ] || [ "$failures" -gt 0 ]; then
    tail -n 40 "$work/log"
    failed=1
  fi
done
exit $failed
