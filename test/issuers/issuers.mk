# The one issuer that does not run in the test's own process.

VAULT_VERSION ?= 1.21.4
VAULT := $(BIN)/vault-$(VAULT_VERSION)
PARTS_PATH := $(VAULT)/bin:$(PARTS_PATH)

ifdef MICROMAMBA
test-parts: $(VAULT)/bin/vault

$(VAULT)/bin/vault:
	$(CONDA_INSTALL) $(VAULT) vault=$(VAULT_VERSION)
endif
