# pre-commit, to run the hook.

PRE_COMMIT := $(BIN)/pre-commit

ifeq ($(shell command -v pre-commit),)
PARTS_PATH := $(PARTS_PATH):$(PRE_COMMIT)/only

ifdef MICROMAMBA
test-parts: $(PRE_COMMIT)/only/pre-commit

# The link keeps its Python and its OpenSSL off the PATH.
$(PRE_COMMIT)/only/pre-commit:
	$(CONDA_INSTALL) $(PRE_COMMIT) pre-commit=4
	mkdir -p $(@D)
	ln -s ../bin/pre-commit $@
endif
endif
