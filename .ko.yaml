# Used by make image, which supplies RELEASE_LDFLAGS. See docs/guides/install.md.

# CA certificates and time zones, and no shell or C library. The digest is of the multi-arch index.
defaultBaseImage: gcr.io/distroless/static-debian13:nonroot@sha256:963fa6c544fe5ce420f1f54fb88b6fb01479f054c8056d0f74cc2c6000df5240

builds:
- id: certlatch
  main: ./cmd/certlatch
  # ko would otherwise take this from the environment, and the base has nothing to link against.
  env: [CGO_ENABLED=0]
  ldflags: ["{{.Env.RELEASE_LDFLAGS}}"]
