name: Tool
description: Restores or builds one tool. It is saved at once, so that its cache survives a run that fails later.
inputs:
  name:
    description: The tool's name for test/fetch.
    required: true
  module:
    description: Its folder in test/tools, if that has another name.
    default: ""
runs:
  using: composite
  steps:
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ~/.cache/syncgov/go/${{ inputs.module || inputs.name }}-*
        key: tool-${{ runner.arch }}-${{ inputs.module || inputs.name }}-${{ hashFiles(format('test/tools/{0}/go.mod', inputs.module || inputs.name), 'test/tools/tools.go') }}
    - run: go run ./test/fetch "$TOOL"
      shell: bash
      env:
        TOOL: ${{ inputs.name }}
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ~/.cache/syncgov/go/${{ inputs.module || inputs.name }}-*
        key: ${{ steps.cache.outputs.cache-primary-key }}
