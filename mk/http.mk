# What the HTTP tests check the server with: a TLS proxy, OpenAPI's own schema and promtool.

.PHONY: http-test-packages
test-api: | http-test-packages $(if $(shell command -v promtool),,$(BUILD)/promtool)

http-test-packages: test-packages
	@mk/install-packages haproxy openssl openapi-specification

# Unpacked, because installing the package that has it would start a Prometheus server.
$(BUILD)/promtool: | http-test-packages
	@echo "Unpacking promtool, from apt-get, in $(@D)"
	@mkdir -p $@.package
	-@[ "$(SETUP)" = off ] || { cd $@.package && \
		{ apt-get -qq download promtool 2>/dev/null || apt-get -qq download prometheus; } && \
		dpkg-deb --extract *.deb . && mv usr/bin/promtool ..; }
	@rm -rf $@.package
