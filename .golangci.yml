version: "2"
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - depguard
  - errorlint
  - exhaustive
  - gocritic
  - misspell
  - nilerr
  - noctx
  - nolintlint
  - revive
  - unconvert
  - unparam
  settings:
    depguard:
      rules:
        no-kubernetes-client:
          files: ["**/pkg/**", "**/internal/credentials/**", "**/internal/gate/**", "**/internal/keystore/**",
            "**/internal/plan/**", "**/internal/profile/**", "**/internal/store/**"]
          deny:
          - {pkg: k8s.io/client-go, desc: only controllers and commands talk to a cluster}
          - {pkg: sigs.k8s.io/controller-runtime, desc: only controllers and commands talk to a cluster}
    exhaustive:
      default-signifies-exhaustive: true
    staticcheck:
      checks: [
        all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, # the default
        # These analyse the control flow of every dependency, which takes longer than all the rest.
        -S1011, -SA4017, -SA4018, -SA4023, -SA5012,
      ]
  exclusions:
    rules:
    # Ginkgo and Gomega are written to be dot-imported.
    - {path: _test\.go, linters: [revive], text: dot-imports}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/certlatch/certlatch]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
