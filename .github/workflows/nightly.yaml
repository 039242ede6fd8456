# The steps of `make nightly`, side by side.
name: Nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  check:
    name: make ${{ matrix.target }}, Kubernetes ${{ matrix.kubernetes }}
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          - {target: peers, kubernetes: "1.34", argocd: "3.6"}
          - {target: twin, kubernetes: "1.34", argocd: "3.6"}
          - {target: bench, kubernetes: "1.34", argocd: "3.6"}
          - {target: e2e, kubernetes: "1.30", argocd: "3.2"}
    env:
      TARGET: ${{ matrix.target }}
      KUBERNETES_VERSION: ${{ matrix.kubernetes }}
      ARGOCD_VERSION: ${{ matrix.argocd }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: ./.github/actions/setup
      - uses: ./.github/actions/tool
        with: {name: etcd}
      - if: matrix.target != 'twin'
        uses: ./.github/actions/tool
        with:
          name: argocd
          module: argocd-${{ matrix.argocd }}
      - if: matrix.target == 'peers'
        uses: ./.github/actions/tool
        with: {name: helm-controller}
      - if: matrix.target == 'peers'
        uses: ./.github/actions/tool
        with: {name: kustomize-controller}
      - if: matrix.target == 'peers'
        uses: ./.github/actions/tool
        with: {name: helm-operator}
      - if: matrix.target == 'peers'
        uses: ./.github/actions/tool
        with: {name: keda}
      - if: matrix.target == 'peers'
        uses: ./.github/actions/tool
        with: {name: argo-rollouts}
      - run: make "$TARGET" SCALE=small
