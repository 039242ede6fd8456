name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
  packages: write
  id-token: write # For keyless signatures.
jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the chart's version
        run: |
          grep -qxF "version: ${GITHUB_REF_NAME#v}" charts/syncgov/Chart.yaml
      - uses: ./.github/actions/setup
      - uses: sigstore/cosign-installer@v4.0.0
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Push the image, and build the binaries, the SBOM and the chart
        run: |
          go test ./test/chart -run TestTheChartAndTheCodeAgree
          PUSHED=$(make --silent push IMAGE="ghcr.io/${GITHUB_REPOSITORY,,}")
          echo "PUSHED=$PUSHED" >>"$GITHUB_ENV"
          make dist PUSHED="$PUSHED"
          go version -m dist/syncgov-linux-amd64 | grep -F vcs.modified=false
      - name: Push the chart, and sign
        shell: bash
        run: |
          charts="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts"
          digest=$("$(go run ./test/fetch helm)" push dist/syncgov-*.tgz "oci://$charts" 2>&1 | tee /dev/stderr | sed -n 's/^Digest: //p')
          cosign sign --yes "$charts/syncgov@$digest"
          cosign sign --yes --recursive "$PUSHED"
          cosign attest --yes --type cyclonedx --predicate dist/syncgov-sbom.cdx.json "$PUSHED"
          cosign sign-blob --yes --bundle dist/SHA256SUMS.sigstore.json dist/SHA256SUMS
      - name: Publish the release
        run: gh release create "$GITHUB_REF_NAME" --generate-notes --notes "The image is $PUSHED" dist/*
        env:
          GH_TOKEN: ${{ github.token }}
