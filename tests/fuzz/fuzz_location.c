/* .kfr, TOML and PNG. */
#include "formats/location.h"
#include "tests/fuzz/png_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct blob *file = fuzz_png_or_text(data, size);
    struct args args = { 0 };
    struct error error = { 0 };
    if (location_read(file, &args, &error))
        assert(!args_find(&args, "crop") && !args_find(&args, "location"));
    else
        assert_refusal(&error);
    args_free(&args);
    blob_release(file);
    return 0;
}
