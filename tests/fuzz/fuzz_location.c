/* .kfr, TOML, JSON, pictures and palettes; and the formulas in them, written out and read back. */
#include "formats/location/hybrid.h"
#include "formats/location/palette_file.h"
#include "formula/formula.h"
#include "tests/fuzz/png_input.h"

static void check_hybrid(const struct arg *text)
{
    struct formula_program formula, again;
    char hybrid[HYBRID_TEXT_BYTES];
    struct error error;
    if (!text || !formula_parse(text->text, &formula, &error) || !formula.count ||
        !hybrid_print(&formula, hybrid))
        return;
    assert(hybrid_parse(hybrid, &again, &error) && again.count == formula.count);
    for (uint32_t phase = 0; phase < formula.count; phase++)
        assert(again.steps[phase].degree == formula.steps[phase].degree);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct blob *file = fuzz_png_or_text(data, size);
    struct location read = { 0 };
    struct error error = { 0 };
    if (location_read(file, &read, &error)) {
        assert(!args_find(&read.params, "crop") && !args_find(&read.params, "location"));
        check_hybrid(args_find(&read.params, "formula"));
    } else {
        assert_refusal(&error);
    }
    args_free(&read.params);

    struct location colours = { 0 };
    if (palette_file_read(&(struct arg){ .file = file }, &colours, &error))
        assert(args_find(&colours.params, "blend") && !args_find(&colours.params, "re"));
    else
        assert_refusal(&error);
    args_free(&colours.params);
    blob_release(file);
    return 0;
}
