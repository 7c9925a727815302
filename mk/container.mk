# Builds the Containerfile with buildah and runs its daemon, on the CPU. It needs root.
# CONTAINER_ROOT names the folder of a base system; debootstrap makes one if it is missing.

CONTAINER_ROOT ?= $(BUILD)/container-root
CONTAINER_SUITE ?= bookworm

.PHONY: test-container container-packages
container-packages: test-packages
	@mk/install-packages buildah debootstrap debian-archive-keyring

$(CONTAINER_ROOT): | container-packages
	rm -rf $@.partial
	debootstrap --variant=minbase $(CONTAINER_SUITE) $@.partial
	mv $@.partial $@

test-container: | $(CONTAINER_ROOT) container-packages
	CONTAINER_ROOT=$(abspath $(CONTAINER_ROOT)) $(PYTEST) tests/container
