# make install, make uninstall    under PREFIX, staged in DESTDIR
# make deb                        build/mandeld_VERSION_ARCH.deb
# make test-install               both, and the systemd units, in scratch folders

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),,$(PREFIX))/etc
UNITDIR ?= $(PREFIX)/lib/systemd/system
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/mandeld

UNITS := $(notdir $(wildcard systemd/*))
EXAMPLES := $(wildcard config/*.conf config/*.cfg)
INSTALLED_CONFIG = $(DESTDIR)$(SYSCONFDIR)/mandeld/mandeld.conf

# The sources hold the package's paths.
install_relocated = sed -e 's|/usr/bin/mandeld|$(BINDIR)/mandeld|g' \
	-e 's|/etc/mandeld|$(SYSCONFDIR)/mandeld|g' -e 's|/usr/share/doc/mandeld|$(DOCDIR)|g' $1 | \
	install -D -m 644 /dev/stdin "$(DESTDIR)$2"

define install_files
	install -D -t "$(DESTDIR)$(BINDIR)" $(BUILD)/mandeld config/mandeld-sbatch
	test -e "$(INSTALLED_CONFIG)" || install -D -m 644 config/mandeld.conf "$(INSTALLED_CONFIG)"
	@set -e; for unit in $(UNITS); do $(call install_relocated,systemd/$$unit,$(UNITDIR)/$$unit); done
	@$(call install_relocated,$(BUILD)/mandeld.1,$(MANDIR)/man1/mandeld.1)
	@install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" $(wildcard docs/*.md)
	@install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/examples" $(EXAMPLES)
	@install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/images" $(wildcard docs/images/*)
endef

.PHONY: install uninstall deb test-install deb-packages
install: $(BUILD)/mandeld $(BUILD)/mandeld.1
	$(install_files)

$(BUILD)/mandeld.1: $(BUILD)/mandeld docs/mandeld.1.in mk/make-manpage
	@mk/make-manpage $< docs/mandeld.1.in >$@

# An edited configuration, the token and stored jobs stay.
uninstall:
	! cmp -s config/mandeld.conf "$(INSTALLED_CONFIG)" || rm "$(INSTALLED_CONFIG)"
	rm -f "$(DESTDIR)$(BINDIR)/mandeld" "$(DESTDIR)$(BINDIR)/mandeld-sbatch" \
		"$(DESTDIR)$(MANDIR)/man1/mandeld.1" $(UNITS:%="$(DESTDIR)$(UNITDIR)/%")
	rm -rf "$(DESTDIR)$(DOCDIR)"
	@rmdir "$(DESTDIR)$(SYSCONFDIR)/mandeld" 2>/dev/null || true

VERSION := $(shell cut -s -d '"' -f 2 daemon/base/version.h)
DEB_ROOT = $(BUILD)/deb/debian/mandeld

deb: override DESTDIR = $(DEB_ROOT)
deb: override PREFIX = /usr
deb: $(BUILD)/mandeld $(BUILD)/mandeld.1 | deb-packages
	@rm -rf $(BUILD)/deb
	@$(install_files)
	@strip $(DEB_ROOT)/usr/bin/mandeld
	@gzip -9n $(DEB_ROOT)/usr/share/man/man1/mandeld.1
	@install -D -t $(DEB_ROOT)/DEBIAN mk/debian/postinst mk/debian/prerm mk/debian/postrm
	@install -m 644 -t $(DEB_ROOT)/DEBIAN mk/debian/conffiles
	@cp mk/debian/control $(BUILD)/deb/debian/
	@printf 'mandeld (%s) unstable; urgency=medium\n\n  * Release.\n\n -- %s  %s\n' $(VERSION) \
		"$$(sed -n 's/^Maintainer: //p' mk/debian/control)" "$$(date -R)" \
		>$(BUILD)/deb/debian/changelog
	@cd $(BUILD)/deb && dpkg-shlibdeps debian/mandeld/usr/bin/mandeld && \
		dpkg-gencontrol -Pdebian/mandeld
	@dpkg-deb --root-owner-group --build $(DEB_ROOT) $(BUILD)

deb-packages: build-packages
	@mk/install-packages dpkg-dev

test-install: $(BUILD)/mandeld | test-packages deb-packages
	@mk/install-packages git man-db systemd
	+CUDA_ARCHS='$(ARCHS)' $(PYTEST) tests/install
