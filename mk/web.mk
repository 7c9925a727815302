# The viewer, which is embedded in the program as it stands in web/.

WEB_FILES := $(shell find web -type f \( -name '*.html' -o -name '*.css' -o -name '*.js' \
	-o -name '*.svg' \) | sort)
OBJECTS += $(BUILD)/obj/assets.c.o

# A folder is newer when a file has left it.
$(BUILD)/obj/assets.c: mk/embed-assets $(WEB_FILES) $(sort $(dir $(WEB_FILES)))
	@mkdir -p $(@D)
	@mk/embed-assets web $(WEB_FILES:web/%=%) >$@

$(BUILD)/obj/assets.c.o: $(BUILD)/obj/assets.c $(BUILD)/options | build-packages
	$(compile)

# The tools that check it. NODE_TEST_FLAGS picks some tests, as in --test-name-pattern=pinch.
NODE_MODULES := tests/browser/node_modules
NODE_TOOLS := $(NODE_MODULES)/.package-lock.json

# The browser's path. The shell has no windows to draw, which makes each test quicker.
# Ubuntu has Chromium only as a snap, so there it is empty: Playwright's own.
CHROMIUM ?= $(if $(shell grep -is ubuntu /etc/os-release),,/usr/bin/chromium-headless-shell)

# Ubuntu's Firefox is a snap too, so there `make test` leaves it out unless this names one.
FIREFOX ?= $(if $(shell grep -is ubuntu /etc/os-release),,/usr/bin/firefox-esr)

run_browser_tests = TEST_BUILD=$(abspath $(BUILD)) CHROMIUM=$(CHROMIUM) FIREFOX=$(FIREFOX) \
	TEST_BROWSER=$1 node --test --test-reporter=spec $(NODE_TEST_FLAGS) $(2:%=tests/browser/%.test.js)

# FIREFOX_TESTS='gestures saved' runs only those files there.
FIREFOX_TESTS ?= *

.PHONY: test-viewer test-browser test-firefox lint-web browser-packages
test: test-viewer
test-viewer: test-browser $(if $(FIREFOX),test-firefox)
lint: lint-web

test-browser: $(BUILD)/mandeld | browser-packages $(call after,test-api)
	$(call run_browser_tests,chromium,*)

test-firefox: $(BUILD)/mandeld $(NODE_TOOLS) | test-packages \
		$(if $(filter test test-viewer test-browser,$(MAKECMDGOALS)),test-browser)
	@test -n "$(FIREFOX)" || { echo "Name a Firefox that is no snap: FIREFOX=PATH"; exit 1; }
	@test -x $(FIREFOX) || mk/install-packages firefox-esr fonts-dejavu-core
	$(call run_browser_tests,firefox,$(FIREFOX_TESTS))

lint-web: $(NODE_TOOLS)
	@$(NODE_MODULES)/.bin/eslint --config tests/browser/eslint.config.js web tests/browser
	@$(NODE_MODULES)/.bin/tsc --project web/jsconfig.json

# Node.js often comes from outside the distribution, and that will do.
$(NODE_TOOLS): tests/browser/package-lock.json
	@command -v npm >/dev/null || mk/install-packages nodejs npm
	@echo "Installing with npm, in $(NODE_MODULES): Playwright, ESLint and TypeScript"
	@cd tests/browser && npm ci --engine-strict --ignore-scripts --no-audit --no-fund --loglevel=error

browser-packages: $(NODE_TOOLS) | test-packages
ifeq ($(CHROMIUM),)
	flock mk/install-packages $(NODE_MODULES)/.bin/playwright-core install --with-deps --only-shell \
		chromium
else
	@test -x $(CHROMIUM) || mk/install-packages chromium-headless-shell fonts-dejavu-core
endif
