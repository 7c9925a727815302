/* A warp scans a row. The few threads that find a candidate take turns at the row's heap. */
#include "kernels/matrix/nearest.h"

#include <sys/param.h>

#include "kernels/cuda/cuda.h"

constexpr int WARP = 32, WARPS = 4;
constexpr int READS_IN_FLIGHT = 16;
constexpr unsigned WHOLE_WARP = ~0u;

/* Returns the key that is then the farthest. */
static __device__ __noinline__ uint64_t offer(neighbour *heap, uint64_t k, neighbour candidate,
                                              bool waiting)
{
    for (;;) {
        neighbour farthest = *heap;
        unsigned queue = __ballot_sync(WHOLE_WARP, waiting && is_nearer(candidate, farthest));
        if (!queue)
            return farthest.key;
        if (threadIdx.x + 1 == (unsigned)__ffs(queue)) {
            replace_farthest(heap, k, candidate);
            waiting = false;
        }
        __syncwarp();
    }
}

template <class key> static __global__ void scan_rows(const nearest_args args)
{
    size_t row = blockIdx.x * WARPS + threadIdx.y;
    if (row >= args.rows)
        return;
    neighbour *heap = args.heaps + row * args.k;
    if (args.first_index == 0)
        for (uint64_t i = threadIdx.x; i < args.k; i += WARP)
            heap[i] = no_neighbour();
    __syncwarp();

    int columns = args.columns;
    const key *keys = (const key *)args.distances + row * columns;
    int64_t self = args.skip_self ? args.diagonal + (int64_t)row : -1;
    bool backwards = is_best_scanned_backwards(keys[0], keys[columns - 1]);
    auto column_at = [&](int place) { return backwards ? columns - 1 - place : place; };
    key bound = (key)heap->key;
    for (int done = 0; done < columns; done += READS_IN_FLIGHT * WARP) {
        key read[READS_IN_FLIGHT];
        UNROLLED
        for (int i = 0; i < READS_IN_FLIGHT; i++)
            read[i] = keys[column_at(min(done + i * WARP + (int)threadIdx.x, columns - 1))];
        UNROLLED
        for (int i = 0; i < READS_IN_FLIGHT; i++) {
            if (!__any_sync(WHOLE_WARP, read[i] <= bound))
                continue;
            int place = done + i * WARP + threadIdx.x, column = column_at(place);
            bound = (key)offer(heap, args.k, { read[i], args.first_index + column },
                               place < columns && column != self);
        }
    }
}

int cuda_nearest(void *queue, const nearest_args *args)
{
    auto kernel = args->f64 ? scan_rows<uint64_t> : scan_rows<uint32_t>;
    cudaStream_t stream = ((cuda_queue *)queue)->stream;
    kernel<<<howmany(args->rows, WARPS), dim3(WARP, WARPS), 0, stream>>>(*args);
    return cudaGetLastError();
}
