/* What a build for the CPU alone has in place of cuda.c. */
#include "device/kinds.h"

#ifndef WITH_CUDA
static bool refuse(struct device *device, const char *option, struct error *error)
{
    (void)device, (void)option;
    return fail(error, STATUS_DEVICE, "this program was built without CUDA");
}

const struct device_ops cuda_device = { .kind = "cuda", .open = refuse };

int cuda_device_count(struct error *error)
{
    refuse(NULL, "", error);
    return 0;
}
#endif
