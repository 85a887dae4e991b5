# A JDK, for keytool and a handshake, unless one is installed.

OPENJDK_VERSION ?= 25.0.2
OPENJDK := $(BIN)/openjdk-$(OPENJDK_VERSION)

ifeq ($(shell command -v javac),)
ifdef MICROMAMBA
PARTS_PATH := $(PARTS_PATH):$(OPENJDK)/lib/jvm/bin
test-parts: $(OPENJDK)/lib/jvm/bin/javac

$(OPENJDK)/lib/jvm/bin/javac:
	$(CONDA_INSTALL) $(OPENJDK) openjdk=$(OPENJDK_VERSION)
endif
endif
