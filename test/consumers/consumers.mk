# PostgreSQL, with the OpenSSL that it is built on.

POSTGRESQL_VERSION ?= 18.6
# For root the server runs as nobody, so it is installed elsewhere if nobody may not enter this checkout.
CLOSED_TO_NOBODY := $(shell dir="$(CURDIR)"; while [ "$$(id -u)" = 0 ] && [ "$$dir" != / ]; do \
	find "$$dir" -prune ! -perm -001; dir="$$(dirname "$$dir")"; done)
POSTGRESQL := $(if $(CLOSED_TO_NOBODY),/opt/certlatch-tests,$(BIN))/postgresql-$(POSTGRESQL_VERSION)
PARTS_PATH := $(PARTS_PATH):$(POSTGRESQL)/bin

ifdef MICROMAMBA
test-parts: $(POSTGRESQL)/bin/postgres

$(POSTGRESQL)/bin/postgres:
	$(CONDA_INSTALL) $(POSTGRESQL) postgresql=$(POSTGRESQL_VERSION)
endif
