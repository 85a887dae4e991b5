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
  - lll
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
            "**/internal/plan/**", "**/internal/snapshot/**", "**/internal/profile/**", "**/internal/store/**"]
          deny:
          - {pkg: k8s.io/client-go, desc: only controllers and commands talk to a cluster}
          - {pkg: sigs.k8s.io/controller-runtime, desc: only controllers and commands talk to a cluster}
    exhaustive:
      default-signifies-exhaustive: true
    lll: {line-length: 120, tab-width: 4}
  exclusions:
    rules:
    # Ginkgo and Gomega are written to be dot-imported.
    - {path: _test\.go, linters: [revive], text: dot-imports}
    # Manifests and messages in tests read best on one line, and a marker cannot be broken.
    - {path: '_test\.go|^test/|^internal/testpki/', linters: [lll]}
    - {source: \+kubebuilder, linters: [lll]}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/certlatch/certlatch]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
