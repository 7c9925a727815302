# What the HTTP tests check the server with: promtool, a TLS proxy and OpenAPI's own schema.

.PHONY: http-test-packages
test-api: | http-test-packages
http-test-packages: test-packages
	@mk/install-packages haproxy openssl openapi-specification \
		$(if $(shell command -v promtool),,prometheus)
