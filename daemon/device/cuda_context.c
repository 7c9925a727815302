#include "device/cuda_context.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

/* Calls the driver's function, which is not linked. The driver's codes are the runtime's. */
#define DRIVER(name, ...) CALL(name, TEXT_OF(name), __VA_ARGS__)
#define CALL(name, symbol, ...)                                          \
    (find(symbol) ? (int)((__typeof__(name) *)find(symbol))(__VA_ARGS__) \
                  : cudaErrorCallRequiresNewerDriver)
#define TEXT_OF(name) #name

/* CUDA 13 gives this name to another version. */
CUresult cuCtxCreate_v2(CUcontext *, unsigned flags, CUdevice);

/* The runtime has loaded the library, and keeps it. */
static void *find(const char *symbol)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    return driver ? dlsym(driver, symbol) : NULL;
}

static bool check(int code, struct error *error)
{
    return code == 0 || fail(error, STATUS_DEVICE, "%s", cudaGetErrorString(code));
}

#if CUDA_VERSION >= 12040
#define IGNORE_SM_COSCHEDULING 1 /* finer shares, from CUDA 12.5 on */

/* The driver rounds sizes up, so this tries each from the exact one down. */
static bool split(CUdevResource *shares, unsigned wanted, const CUdevResource *whole)
{
    for (int flags = IGNORE_SM_COSCHEDULING; flags >= 0; flags--) {
        for (unsigned size = whole->sm.smCount / wanted; size > 0; size--) {
            unsigned made = wanted;
            if (!DRIVER(cuDevSmResourceSplitByCount, shares, &made, whole, NULL, flags, size) &&
                made == wanted)
                return true;
        }
    }
    return false;
}

static bool open_share(struct cuda_context *context, CUdevice card, struct cuda_place place,
                       struct error *error)
{
    CUdevResource whole, shares[MAX_DEVICES] = { 0 }, *share = &shares[place.share - 1];
    int code = DRIVER(cuDeviceGetDevResource, card, &whole, CU_DEV_RESOURCE_TYPE_SM);
    if (code == cudaErrorCallRequiresNewerDriver)
        return fail(error, STATUS_DEVICE,
                    "a share of a card needs a driver for CUDA 12.4 (550) or later");
    if (!check(code, error))
        return false;
    if (!split(shares, place.shares, &whole))
        return fail(error, STATUS_DEVICE,
                    "the driver cannot divide this card's %u multiprocessors into %d shares",
                    whole.sm.smCount, place.shares);
    context->multiprocessors = (int)share->sm.smCount;
    CUdevResourceDesc description = NULL;
    DRIVER(cuDevicePrimaryCtxSetFlags, card, CU_CTX_SCHED_BLOCKING_SYNC);
    return check(DRIVER(cuDevResourceGenerateDesc, &description, share, 1), error) &&
           check(DRIVER(cuGreenCtxCreate, &context->green, description, card,
                        CU_GREEN_CTX_DEFAULT_STREAM),
                 error) &&
           check(DRIVER(cuCtxFromGreenCtx, &context->current, context->green), error) &&
           check(DRIVER(cuCtxSetCurrent, context->current), error);
}

static void close_share(struct cuda_context *context)
{
    DRIVER(cuCtxSetCurrent, NULL);
    DRIVER(cuGreenCtxDestroy, context->green);
}
#else
static bool open_share(struct cuda_context *context, CUdevice card, struct cuda_place place,
                       struct error *error)
{
    (void)context, (void)card, (void)place;
    return fail(error, STATUS_DEVICE,
                "a share of a card needs CUDA 12.4 or later, and this program was built with %d.%d",
                CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
}

static void close_share(struct cuda_context *context)
{
    (void)context;
}
#endif

bool cuda_context_open(struct cuda_context *context, struct cuda_place place, struct error *error)
{
    CUdevice card = 0;
    if (!check(DRIVER(cuDeviceGet, &card, place.ordinal), error))
        return false;
    if (place.share)
        return open_share(context, card, place, error);
    return check(DRIVER(cuCtxCreate_v2, &context->current, CU_CTX_SCHED_BLOCKING_SYNC, card),
                 error);
}

void cuda_context_close(struct cuda_context *context)
{
    if (context->green)
        close_share(context);
    else if (context->current)
        DRIVER(cuCtxDestroy, context->current);
}
