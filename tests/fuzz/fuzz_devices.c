/* The `devices` setting. A list that can be used also passes the check of its spelling. */
#include "device/kinds.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *setting = fuzz_string(data, size);
    struct device_list list;
    struct error error = { 0 };
    bool is_well_spelt = device_list_check(setting, &error);
    if (!is_well_spelt)
        assert_refusal(&error);
    if (device_list_parse(&list, setting, &error))
        assert(is_well_spelt && list.count >= 1 && list.count <= MAX_DEVICES);
    free(setting);
    return 0;
}
