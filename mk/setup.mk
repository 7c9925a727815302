# Installs what is missing on Debian and Ubuntu, and says so.

BUILD_PACKAGES := gcc g++ libc6-dev pkg-config libmicrohttpd-dev libpng-dev zlib1g-dev libisal-dev \
	libmpfr-dev libgmp-dev libyajl-dev libinih-dev libcsv-dev libsqlite3-dev libsystemd-dev \
	libopenblas-dev libzip-dev libjpeg-dev libopenexr-dev
TEST_PACKAGES := libcmocka-dev pngcheck curl ffmpeg python3-pytest python3-numpy python3-scipy \
	python3-pil python3-mpmath python3-gmpy2 python3-hypothesis python3-jsonschema \
	python3-pytest-xdist openexr
LINT_PACKAGES := clang-format clang-tidy flake8

.PHONY: build-packages test-packages lint-packages
build-packages:
	@mk/install-packages $(BUILD_PACKAGES)
test-packages: build-packages
	@mk/install-packages $(TEST_PACKAGES)
lint-packages: build-packages
	@mk/install-packages $(LINT_PACKAGES)
