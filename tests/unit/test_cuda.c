/* What the CUDA device makes of the runtime's codes. It needs no card. */
#include "device/kinds.h"
#include "unit.h"

static enum fault fault_of(int code)
{
    const char *text;
    return cuda_device.explain(code, &text);
}

static void a_refused_launch_does_not_retire_the_card(void **unused)
{
    (void)unused;
    if (!cuda_device.explain) {
        skip();
        return;
    }
    enum { LAUNCH_FAILED = 719, COOPERATIVE_LAUNCH_TOO_LARGE = 720, NOT_SUPPORTED = 801 };
    assert_int_equal(fault_of(COOPERATIVE_LAUNCH_TOO_LARGE), FAULT_REQUEST);
    assert_int_equal(fault_of(NOT_SUPPORTED), FAULT_REQUEST);
    assert_int_equal(fault_of(LAUNCH_FAILED), FAULT_PROCESS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refused_launch_does_not_retire_the_card),
    };
    return cmocka_run_group_tests_name("cuda", tests, NULL, NULL);
}
