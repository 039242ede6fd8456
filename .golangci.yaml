version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errchkjson
    - errorlint
    - gocritic
    - gosec
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        imports-run-one-way:
          files: ["**/internal/**"]
          deny:
            - {pkg: github.com/syncgov/syncgov/webhook, desc: internal packages do not import the shells}
            - {pkg: github.com/syncgov/syncgov/governor, desc: internal packages do not import the shells}
            - {pkg: github.com/syncgov/syncgov/certs, desc: internal packages do not import the shells}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # The test tools exist to run programs and to read the files that they made.
      - {path: "(^|/)test/", linters: [gosec], text: "G(204|304|702|703|704|706)"}
      # Property tests need a generator that can be seeded.
      - {path: _test\.go$, linters: [gosec], text: G404}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/syncgov/syncgov]
