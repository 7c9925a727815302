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
