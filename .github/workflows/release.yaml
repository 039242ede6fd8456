name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
  packages: write
jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the chart's version
        run: |
          grep -qxF "version: ${GITHUB_REF_NAME#v}" charts/syncgov/Chart.yaml
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - uses: mamba-org/setup-micromamba@v2
      - name: Build the binaries and the chart
        run: |
          go test ./test/chart -run TestTheChartAndTheCodeAgree
          sed -i "s|^  repository: .*|  repository: ghcr.io/${GITHUB_REPOSITORY,,}|" charts/syncgov/values.yaml
          make dist
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Push the image and the chart
        run: |
          repository="ghcr.io/${GITHUB_REPOSITORY,,}"
          docker buildx build --push --platform linux/amd64,linux/arm64 --tag "$repository:${GITHUB_REF_NAME#v}" .
          "$(go run ./test/fetch helm)" push dist/syncgov-*.tgz "oci://${repository%/*}/charts"
      - name: Publish the release
        run: gh release create "$GITHUB_REF_NAME" --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
