# The container image and the archives of the CLI. See docs/guides/install.md.

VERSION ?= $(or $(shell git describe --tags --always --dirty 2>/dev/null),devel)
COMMIT ?= $(shell git describe --always --dirty --abbrev=40 --exclude='*' 2>/dev/null)
IMAGE_PLATFORMS ?= linux/amd64 linux/arm64
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST ?= dist
RELEASE_GO ?= go

RELEASE_LDFLAGS = -s -w -X main.releaseVersion=$(VERSION) -X main.releaseCommit=$(COMMIT)

.PHONY: image archives check-version check-repository

# The user is a number, whatever the base says, because the kubelet cannot check runAsNonRoot
# against a name. An SBOM would be pushed under a second tag.
image: check-repository check-version $(BIN)/ko
	KO_DOCKER_REPO='$(IMAGE_REPOSITORY)' KO_GO_PATH='$(RELEASE_GO)' RELEASE_LDFLAGS='$(RELEASE_LDFLAGS)' \
		$(if $(BASE_IMAGE),KO_DEFAULTBASEIMAGE='$(BASE_IMAGE)') \
		$(BIN)/ko build ./cmd/certlatch --bare --tags='$(VERSION)' --sbom=none --image-user=65532:65532 \
		$(addprefix --platform=,$(IMAGE_PLATFORMS)) \
		--image-label='org.opencontainers.image.version=$(VERSION)' \
		--image-label='org.opencontainers.image.revision=$(COMMIT)'

# A name without a host would mean Docker Hub.
check-repository:
	@test -n '$(IMAGE_REPOSITORY)' || { \
		echo 'IMAGE_REPOSITORY is not set; run make image IMAGE_REPOSITORY=registry.example.com/certlatch' >&2; exit 1; }
	@echo '$(IMAGE_REPOSITORY)' | grep -Eqx '[^/]*[.:][^/]*(/[a-z0-9._-]+)+' || { \
		echo 'IMAGE_REPOSITORY "$(IMAGE_REPOSITORY)" must be a registry host and a lower-case path, with no tag' >&2; exit 1; }

check-version:
	@echo '$(VERSION)' | grep -Eqx '[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}' || { \
		echo 'VERSION "$(VERSION)" must be usable as an image tag: letters, digits, "_", "." and "-"' >&2; exit 1; }

SHA256SUM = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)
platform-os = $(firstword $(subst /, ,$1))
platform-arch = $(lastword $(subst /, ,$1))
archive-name = certlatch_$(VERSION)_$(subst /,_,$1).$(if $(filter windows/%,$1),zip,tar.gz)
ARCHIVE_TARGETS := $(addprefix archive/,$(PLATFORMS))

archives: $(ARCHIVE_TARGETS)
	cd '$(DIST)' && $(SHA256SUM) $(foreach platform,$(PLATFORMS),$(call archive-name,$(platform))) \
		> certlatch_$(VERSION)_checksums.txt

# kubectl finds a plugin by its file name. Windows gets a copy, as a link there needs privileges.
.PHONY: $(ARCHIVE_TARGETS)
$(ARCHIVE_TARGETS): archive/%: check-version
	set -e; stage="$$(mktemp -d)"; trap 'rm -rf "$$stage"' EXIT; \
	CGO_ENABLED=0 GOOS=$(call platform-os,$*) GOARCH=$(call platform-arch,$*) \
		$(RELEASE_GO) build -trimpath -ldflags='$(RELEASE_LDFLAGS)' -o "$$stage/" ./cmd/certlatch; \
	if [ $(call platform-os,$*) = windows ]; then \
		cp "$$stage/certlatch.exe" "$$stage/kubectl-certlatch.exe"; \
		zip -qjX "$$stage/$(call archive-name,$*)" "$$stage/certlatch.exe" "$$stage/kubectl-certlatch.exe"; \
	else \
		ln -s certlatch "$$stage/kubectl-certlatch"; \
		tar -czf "$$stage/$(call archive-name,$*)" --owner=0 --group=0 -C "$$stage" certlatch kubectl-certlatch; \
	fi; \
	mkdir -p '$(DIST)'; mv "$$stage/$(call archive-name,$*)" '$(DIST)'

# ko has a module to itself, so that its dependencies do not move those of the other tools.
$(BIN)/ko: tools/ko/go.mod
	go -C tools/ko build -o $@ github.com/google/ko
