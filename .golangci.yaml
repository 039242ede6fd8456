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
        # Imports run one way: cmd; webhook, governor, certs, cli and proxy; kube; rules; and the rest.
        internal-is-below-the-programs:
          files: ["**/internal/**", "!$test"]
          deny:
            - {pkg: github.com/syncgov/syncgov/webhook, desc: internal packages do not import the programs}
            - {pkg: github.com/syncgov/syncgov/governor, desc: internal packages do not import the programs}
            - {pkg: github.com/syncgov/syncgov/certs, desc: internal packages do not import the programs}
        only-cmd-imports-the-commands:
          files: ["$all", "!**/cmd/**", "!**/internal/cli/**", "!**/internal/proxy/**", "!**/test/**", "!$test"]
          deny:
            - {pkg: github.com/syncgov/syncgov/internal/cli, desc: only cmd imports a command}
            - {pkg: github.com/syncgov/syncgov/internal/proxy, desc: only cmd imports the sidecar}
        the-base-imports-nothing-above-it:
          files:
            - "**/internal/config/**"
            - "**/internal/gitops/**"
            - "**/internal/object/**"
            - "**/internal/policy/**"
            - "**/internal/pki/**"
            - "**/internal/rawjson/**"
            - "**/internal/report/**"
            - "!$test"
          deny:
            - {pkg: github.com/syncgov/syncgov/internal/kube, desc: only kube talks to the API server}
            - {pkg: github.com/syncgov/syncgov/internal/rules, desc: rules build on these packages}
            - {pkg: k8s.io/client-go, desc: only kube talks to the API server}
        rules-do-no-io:
          files: ["**/internal/rules/**", "!$test"]
          deny:
            - {pkg: github.com/syncgov/syncgov/internal/kube, desc: a rule makes no call}
            - {pkg: github.com/syncgov/syncgov/internal/config, desc: a rule is handed its settings}
            - {pkg: k8s.io/client-go, desc: a rule makes no call}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a rule makes no call}
            - {pkg: context, desc: a rule never waits}
            - {pkg: net$, desc: a rule makes no call}
            - {pkg: net/http, desc: a rule knows no HTTP}
            - {pkg: os, desc: a rule reads no file}
            - {pkg: log, desc: a rule returns a notice}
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
