# The steps of .ci/run, side by side.
name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    name: make ${{ matrix.targets }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - {targets: lint verify}
          - {targets: test demo, etcd: true}
          - {targets: e2e, etcd: true, argocd: true}
          - {targets: node, etcd: true, argocd: true, root: true}
    env:
      TARGETS: ${{ matrix.targets }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The tests upgrade from released commits.
      - uses: ./.github/actions/setup
      - if: matrix.etcd
        uses: ./.github/actions/tool
        with: {name: etcd}
      - if: matrix.argocd
        uses: ./.github/actions/tool
        with: {name: argocd, module: argocd-3.6}
      - if: ${{ !matrix.root }}
        run: xargs make --keep-going <<<"$TARGETS"
      - if: matrix.root
        run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" SYNCGOV_REQUIRE_NODE=1 make "$TARGETS"
      - if: always() && matrix.root
        run: sudo chown --recursive "$USER" "$HOME/.cache" "$HOME/go"
