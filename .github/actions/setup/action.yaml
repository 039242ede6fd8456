name: Set up
description: Installs Go, and micromamba for the tools that conda-forge has.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
    - uses: mamba-org/setup-micromamba@v2
