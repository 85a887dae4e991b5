# What the alert rules need: their PrometheusRule form, and promtool to test them.

.PHONY: prometheus-rule promtool

GENERATED += config/monitoring/prometheusrule.yaml
generate: prometheus-rule

prometheus-rule:
	{ printf '%s\n' '# Generated from alerts.yaml by make generate. Do not edit.' \
		'apiVersion: monitoring.coreos.com/v1' 'kind: PrometheusRule' 'metadata:' '  name: certlatch' 'spec:'; \
		sed -e '/^ *#/d' -e '/^$$/d' -e 's/^/  /' config/monitoring/alerts.yaml; } > config/monitoring/prometheusrule.yaml

PROMTOOL := $(BIN)/promtool
PARTS_PATH := $(PARTS_PATH):$(PROMTOOL)

ifneq ($(shell command -v promtool),)
promtool:
else ifneq ($(shell command -v apt-get),)
promtool: $(PROMTOOL)/promtool
else
promtool:
	@echo "apt-get is not installed, so the monitoring tests need promtool on the PATH"
endif

# conda-forge's prometheus has only the server, so this comes from the distribution, where it is a
# package of its own or part of prometheus.
$(PROMTOOL)/promtool:
	mkdir -p $(PROMTOOL)
	$(APT_UNPACK); apt-get $$private download promtool 2>/dev/null || apt-get $$private download prometheus; \
	dpkg-deb --extract ./*.deb .; mv usr/bin/promtool $@
