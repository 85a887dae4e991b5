# PostgreSQL, with the OpenSSL that it is built on.

POSTGRESQL_VERSION ?= 18.6
POSTGRESQL := $(BIN)/postgresql-$(POSTGRESQL_VERSION)
PARTS_PATH := $(PARTS_PATH):$(POSTGRESQL)/bin

ifdef MICROMAMBA
test-parts: $(POSTGRESQL)/bin/postgres

$(POSTGRESQL)/bin/postgres:
	$(CONDA_INSTALL) $(POSTGRESQL) postgresql=$(POSTGRESQL_VERSION)
endif
