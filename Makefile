# Every target installs what it needs under bin/. Go and make are enough to start; with micromamba
# on the PATH the tests also get kube-controller-manager, MongoDB and Helm. See docs/develop/testing.md.

KUBERNETES_VERSION ?= 1.34.3
MONGODB_VERSION ?= 8.0.23
HELM_VERSION ?= 4.2.0
GOLANGCI_LINT_VERSION ?= 2.12.2
# The first Kubernetes with admission policies, and the last without.
FIRST_GATED_VERSION := 1.30.3
LAST_UNGATED_VERSION := 1.29.4

BIN := $(CURDIR)/bin
GOLANGCI_LINT := $(BIN)/golangci-lint-$(GOLANGCI_LINT_VERSION)

.PHONY: build test demo bench churn lint generate check-generated control-plane test-parts test-first-gated

build:
	go build -o $(BIN)/certlatch ./cmd/certlatch

# The suites under test/ run the binary, which Go's test cache knows nothing of. Each starts a
# control plane, so they take turns. They are verbose, so that a skipped spec shows.
SUITES_AT_ONCE ?= 1
SUITE_PACKAGES = $(or $(shell go list $(or $(SUITES),./test/...)),$(error SUITES names no package))
# A node takes all the processor time that it can get, so these always run alone.
ON_A_NODE := %/node %/rotation %/mission
run-suites = $(if $(2),$(WITH_PARTS) GINKGO_NO_COLOR=true go test -p=$(1) -count=1 -timeout=25m -v $(2) $(SUITE_FLAGS))

test: build control-plane test-parts promtool
	go test $$(go list ./... | grep -v /test/)
	$(call run-suites,$(SUITES_AT_ONCE),$(filter-out $(ON_A_NODE),$(SUITE_PACKAGES)))
	$(call run-suites,1,$(filter $(ON_A_NODE),$(SUITE_PACKAGES)))

test-first-gated: build $(BIN)/etcd $(BIN)/kubernetes-$(FIRST_GATED_VERSION)/bin/kube-apiserver
	KUBEBUILDER_ASSETS="$(BIN)/kubernetes-$(FIRST_GATED_VERSION)/bin" \
		go test -count=1 -v ./test/e2e -ginkgo.no-color -ginkgo.label-filter=gate

demo: build control-plane node-parts
	$(WITH_PARTS) go run ./test/demo

MEASURES ?= issue release gate memory sets restart databases large turns quota readers repository

bench: build control-plane
	$(WITH_PARTS) go run ./test/bench $(BENCH_FLAGS) $(MEASURES)

churn: MEASURES := churn
churn: bench

# The linter caches findings with their paths. A cache shared with another checkout would return that
# checkout's paths, which the exclusions do not match.
lint: $(GOLANGCI_LINT)/bin/golangci-lint
	go vet ./...
	GOLANGCI_LINT_CACHE=$(BIN)/lint-cache $< run

generate: $(BIN)/controller-gen
	$(BIN)/controller-gen object crd rbac:roleName=certlatch paths=./api/... paths=./controllers/... \
		output:crd:dir=config/crd output:rbac:dir=config/rbac
	$(BIN)/controller-gen crd paths=./internal/profile/format output:stdout | go run ./internal/genschema > $(BIN)/schema.json
	mv $(BIN)/schema.json internal/profile/format/schema.json
	go run ./internal/genpolicy
	cp config/crd/certlatch.io_secretsets.yaml config/chart/files/crd.yaml
	cp config/rbac/role.yaml config/rbac/access.yaml config/chart/files
	$(MAKE) build
	go run ./internal/gendocs $(BIN)/certlatch

check-generated:
	mkdir -p $(BIN)
	cat $(GENERATED) > $(BIN)/generated.before
	$(MAKE) generate
	cat $(GENERATED) | diff $(BIN)/generated.before -
	go mod tidy -diff

GENERATED := api/v1alpha1/zz_generated.deepcopy.go config/crd/certlatch.io_secretsets.yaml \
	config/rbac/role.yaml config/gate/policies.yaml config/chart/files/* docs/reference/api.md docs/reference/cli.md \
	docs/reference/profiles.md internal/profile/format/schema.json

# The real parts that tests and the demo run.

KUBERNETES := $(BIN)/kubernetes-$(KUBERNETES_VERSION)
MONGODB := $(BIN)/mongodb-$(MONGODB_VERSION)
MICROMAMBA := $(shell command -v micromamba)
CONDA_INSTALL := $(MICROMAMBA) create --yes --quiet --override-channels --channel conda-forge --prefix
# Enters a temporary folder in which apt-get $$private downloads the distribution's packages, to be
# unpacked. That needs no root and starts no service.
APT_UNPACK = set -e; work="$$(mktemp -d)"; trap 'rm -rf "$$work"' EXIT; cd "$$work"; mkdir -p lists/partial; \
	private="-qq -o Dir::State::Lists=$$work/lists -o Dir::Cache=$$work -o APT::Sandbox::User=$$(id -un)"; \
	apt-get $$private update
HELM := $(BIN)/helm-$(HELM_VERSION)
UNGATED := $(BIN)/kubernetes-$(LAST_UNGATED_VERSION)
PARTS_PATH := $(MONGODB)/bin:$(HELM)/bin
WITH_PARTS = KUBEBUILDER_ASSETS="$(or $(KUBEBUILDER_ASSETS),$(KUBERNETES)/bin)" UNGATED_ASSETS="$(UNGATED)/bin" \
	PATH="$(PARTS_PATH):$$PATH"

control-plane: $(BIN)/etcd $(if $(KUBEBUILDER_ASSETS),,$(KUBERNETES)/bin/kube-apiserver)

test-parts: $(UNGATED)/bin/kube-apiserver node-parts

ifdef MICROMAMBA
test-parts: $(MONGODB)/bin/mongod $(HELM)/bin/helm

$(MONGODB)/bin/mongod:
	$(CONDA_INSTALL) $(MONGODB) mongodb=$(MONGODB_VERSION)

$(HELM)/bin/helm:
	$(CONDA_INSTALL) $(HELM) kubernetes-helm=$(HELM_VERSION)

$(BIN)/kubernetes-%/bin/kube-apiserver:
	$(CONDA_INSTALL) $(BIN)/kubernetes-$* kubernetes-server=$* kubernetes-client=$*

$(GOLANGCI_LINT)/bin/golangci-lint:
	$(CONDA_INSTALL) $(GOLANGCI_LINT) golangci-lint=$(GOLANGCI_LINT_VERSION)
else
$(GOLANGCI_LINT)/bin/golangci-lint:
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)

$(BIN)/kubernetes-%/bin/kube-apiserver: | $(BIN)/setup-envtest
	assets="$$($(BIN)/setup-envtest use '$(basename $*).x' --bin-dir $(BIN)/kubernetes-$* --print path)" && \
		ln -sfn "$$assets" $(BIN)/kubernetes-$*/bin
endif

$(BIN)/controller-gen $(BIN)/setup-envtest: tools/go.mod
	go -C tools build -o $@ $(filter %/$(@F),$(shell go -C tools list tool))

# etcd has a module to itself, because controller-gen would raise its version.
$(BIN)/etcd: tools/etcd/go.mod
	go -C tools/etcd build -o $@ go.etcd.io/etcd/server/v3

include release.mk test/internal/node/node.mk $(wildcard test/*/*.mk)
