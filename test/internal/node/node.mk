# The parts of a real node that Kubernetes does not bring. It takes root, so nobody else downloads them.

COREDNS_VERSION ?= 1.8.4
NODE := $(BIN)/node
NODE_PACKAGES := containerd runc containernetworking-plugins busybox-static iptables libxtables12 libip4tc2 libip6tc2

.PHONY: node-parts
node-parts:

ifneq ($(and $(MICROMAMBA),$(shell test "$$(id -u)" = 0 && command -v apt-get)),)
export NODE_PARTS := $(NODE)
node-parts: $(NODE)/bin/coredns $(NODE)/debian $(MONGODB)/bin/mongod

$(NODE)/bin/coredns:
	$(CONDA_INSTALL) $(NODE) coredns=$(COREDNS_VERSION)

$(NODE)/debian: | $(NODE)/bin/coredns
	$(APT_UNPACK); apt-get $$private download $(NODE_PACKAGES); \
	for package in ./*.deb; do dpkg-deb --extract "$$package" files; done; \
	find files -path '*bin/busybox' -exec mv {} $(NODE)/bin \;; mv files $@
endif
