# The files of the last release, to upgrade from, and ko, to build its image and the present one.

RELEASED_COMMIT := 948f2dfdf091d3eb2ef8eccb7f17898cc8977535

ifdef NODE_PARTS
export RELEASED_SOURCE := $(BIN)/released-$(RELEASED_COMMIT)
test-parts: $(RELEASED_SOURCE)/go.mod
test: $(BIN)/ko

# A shallow clone lacks the commit. The tests have no network, so its modules are downloaded here.
$(RELEASED_SOURCE)/go.mod:
	git cat-file -e $(RELEASED_COMMIT) || git fetch origin $(RELEASED_COMMIT)
	mkdir -p $(@D)
	git archive $(RELEASED_COMMIT) | tar -x -C $(@D)
	go -C $(@D) list -deps ./cmd/certlatch > /dev/null
endif
