/* A block scans a row, with more warps the fewer rows there are. The few threads that find a
 * candidate take turns at the row's heap. */
#include "kernels/matrix/nearest.h"

#include <sys/param.h>

#include "kernels/cuda/cuda.h"

constexpr int WARP = 32, MOST_WARPS = 32;
constexpr int READS_IN_FLIGHT = 16, WARP_READS = READS_IN_FLIGHT * WARP;
constexpr unsigned WHOLE_WARP = ~0u;

/* Returns the key that is then the farthest. */
static __device__ __noinline__ uint64_t offer(neighbour *heap, uint64_t k, int *lock,
                                              neighbour candidate, bool waiting)
{
    while (threadIdx.x == 0 && atomicCAS(lock, 0, 1))
        __nanosleep(40);
    __syncwarp();
    __threadfence_block();
    neighbour farthest = *heap;
    while (unsigned queue = __ballot_sync(WHOLE_WARP, waiting && is_nearer(candidate, farthest))) {
        if (threadIdx.x + 1 == (unsigned)__ffs(queue)) {
            replace_farthest(heap, k, candidate);
            waiting = false;
        }
        __syncwarp();
        farthest = *heap;
    }
    __threadfence_block();
    __syncwarp();
    if (threadIdx.x == 0)
        atomicExch(lock, 0);
    return farthest.key;
}

template <class key, bool largest_first>
static __global__ __launch_bounds__(MOST_WARPS *WARP) void scan_rows(const nearest_args args)
{
    __shared__ int lock;
    size_t row = blockIdx.x;
    int thread = threadIdx.y * WARP + threadIdx.x, columns = args.columns;
    neighbour *heap = args.heaps + row * args.k;
    if (thread == 0)
        lock = 0;
    if (args.first_index == 0)
        for (uint64_t i = thread; i < args.k; i += blockDim.y * WARP)
            heap[i] = no_neighbour();
    __syncthreads();
    key bound = (key)heap->key;
    __syncthreads();

    const key *bits = (const key *)args.distances + row * columns;
    auto key_at = [&](int column) {
        return largest_first ? (key)descending_key(bits[column], sizeof(key) == sizeof(double))
                             : bits[column];
    };
    int64_t self = args.skip_self ? args.diagonal + (int64_t)row : -1;
    bool backwards = is_best_scanned_backwards(key_at(0), key_at(columns - 1));
    auto column_at = [&](int place) { return backwards ? columns - 1 - place : place; };
    for (int done = threadIdx.y * WARP_READS; done < columns; done += blockDim.y * WARP_READS) {
        key read[READS_IN_FLIGHT];
        UNROLLED
        for (int i = 0; i < READS_IN_FLIGHT; i++)
            read[i] = key_at(column_at(min(done + i * WARP + (int)threadIdx.x, columns - 1)));
        UNROLLED
        for (int i = 0; i < READS_IN_FLIGHT; i++) {
            if (!__any_sync(WHOLE_WARP, read[i] <= bound))
                continue;
            int place = done + i * WARP + threadIdx.x, column = column_at(place);
            bound = (key)offer(heap, args.k, &lock, { read[i], args.first_index + column },
                               place < columns && column != self);
        }
    }
}

template <class key> static void launch(const cuda_queue *queue, const nearest_args &args)
{
    /* A warp starts with a bound that lets too many through, so it must have many reads to make. */
    unsigned to_fill_card = queue->card->multiprocessors * 8 / args.rows;
    unsigned warps = MIN(MIN(to_fill_card, args.columns / (16 * WARP_READS)), MOST_WARPS);
    auto kernel = args.largest_first ? scan_rows<key, true> : scan_rows<key, false>;
    kernel<<<args.rows, dim3(WARP, MAX(warps, 1)), 0, queue->stream>>>(args);
}

int cuda_nearest(void *queue, const nearest_args *args)
{
    (args->f64 ? launch<uint64_t> : launch<uint32_t>)((cuda_queue *)queue, *args);
    return cudaGetLastError();
}
