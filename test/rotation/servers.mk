# MariaDB and RabbitMQ for the node, each unpacked in a folder of its own.

mariadb_PACKAGES := mariadb-server-core mariadb-client-core
rabbitmq_PACKAGES := rabbitmq-server $(addprefix erlang-,base asn1 crypto eldap inets mnesia os-mon parsetools \
	public-key runtime-tools ssl syntax-tools tools xmerl)

ifdef NODE_PARTS
test-parts: $(BIN)/debian-mariadb $(BIN)/debian-rabbitmq

# The second download adds the libraries that this machine lacks, whose names differ between releases.
$(BIN)/debian-%:
	mkdir -p $(BIN)
	$(APT_UNPACK); apt-get $$private download $($*_PACKAGES); mkdir -p archives/partial; mv ./*.deb archives; \
	apt-get $$private -o Debug::NoLocking=true install --download-only --no-install-recommends $($*_PACKAGES); \
	for package in archives/*.deb; do dpkg-deb --extract "$$package" files; done; mv files $@
endif
