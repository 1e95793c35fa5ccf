# For GitHub Actions. The runner needs the command ironpool, and in KUBECONFIG the role of role.yaml.
on: {pull_request: {}, push: {branches: [main]}}
jobs:
  fleet:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0} # The base comes from the history.
      - if: github.event_name == 'pull_request'
        run: ironpool plan -f fleet/ -o markdown >>"$GITHUB_STEP_SUMMARY"
      - if: github.event_name == 'push'
        run: ironpool wait -f fleet/ --timeout 2h
