/* A block measures a tile of pairs, with the sums in registers, while the next slab of features is
 * on its way into shared memory. A warp has some rows of the tile and its threads take the columns
 * in turn, so reads of a are broadcasts, and stores coalesce wherever a row starts. */
#include <cuda_pipeline.h>
#include <sys/param.h>

#include "kernels/cuda/cuda.h"

#define TYPED(name) name
#define MATH(name) name
#define REAL float
#include "kernels/matrix/metric_template.h"
#undef REAL
#define REAL double
#include "kernels/matrix/metric_template.h"

constexpr int WARP = 32, WARPS = 8, THREADS = WARP * WARPS;
constexpr int THREAD_COLUMNS = 4, TILE_COLUMNS = WARP * THREAD_COLUMNS;
constexpr int PACKET_BYTES = 16; /* the most that a thread reads at once */

template <class real> struct tile {
    /* The sums take 64 registers, which lets two blocks share a multiprocessor. */
    static constexpr int THREAD_ROWS = 64 / sizeof(real), ROWS = WARPS * THREAD_ROWS;
    static constexpr int SUMS = THREAD_ROWS * THREAD_COLUMNS;
    static constexpr int PACKET = PACKET_BYTES / sizeof(real);
    static constexpr int SLAB = 4 * PACKET;

    struct alignas(PACKET_BYTES) packet {
        real features[PACKET];
    };

    /* The spare packet puts neighbouring rows in different banks. */
    typedef packet row[SLAB / PACKET + 1];

    struct slab {
        row a[ROWS], b[TILE_COLUMNS];
    };

    /* Registers cannot be indexed, so finished sums wait here for a loop to store them. */
    static constexpr int PARKED_ROWS = 32 / sizeof(real);
    struct alignas(PACKET_BYTES) parked_row {
        real sums[THREAD_COLUMNS];
    };

    union memory {
        slab slabs[2];
        parked_row parked[PARKED_ROWS][THREADS];
    };
};

/* Starts copying a slab of `count` rows, of which `valid` exist, a `unit` to a thread at a time.
 * Missing features are zeros. */
template <class real, class unit, int count>
static __device__ void fetch_rows(typename tile<real>::row *rows, const real *from, size_t pitch,
                                  int valid, int features)
{
    constexpr int WIDTH = sizeof(unit) / sizeof(real), UNITS = tile<real>::SLAB / WIDTH;
    constexpr int STRIDE = THREADS / UNITS;
    int place = threadIdx.x % UNITS, first = threadIdx.x / UNITS;
    from += first * pitch + place * WIDTH;
    if (place * WIDTH < features) {
        UNROLLED
        for (int i = 0; i < count; i += STRIDE, from += STRIDE * pitch)
            if (i < valid - first)
                __pipeline_memcpy_async((unit *)rows[first + i] + place, from, sizeof(unit));
    } else {
        UNROLLED
        for (int i = 0; i < count; i += STRIDE)
            ((unit *)rows[first + i])[place] = {};
    }
}

template <class real, class unit>
static __device__ void fetch_slab(typename tile<real>::slab *slab, const distance_args &args,
                                  int top, int left, int start)
{
    const real *a = (const real *)args.a + top * args.a_pitch + start;
    const real *b = (const real *)args.b + left * args.b_pitch + start;
    int features = args.features - start;
    fetch_rows<real, unit, tile<real>::ROWS>(slab->a, a, args.a_pitch, args.rows - top, features);
    fetch_rows<real, unit, TILE_COLUMNS>(slab->b, b, args.b_pitch, args.columns - left, features);
    __pipeline_commit();
}

template <class real, fold how, int rows>
static __device__ void fold_slab(const typename tile<real>::slab &slab, int features, double p,
                                 real *sums)
{
    using shape = tile<real>;
    int lane = threadIdx.x % WARP, first_row = threadIdx.x / WARP * shape::THREAD_ROWS;
#pragma unroll 1
    for (int packet = 0; packet * shape::PACKET < features; packet++) {
        typename shape::packet b[THREAD_COLUMNS];
        UNROLLED
        for (int j = 0; j < THREAD_COLUMNS; j++)
            b[j] = slab.b[lane + j * WARP][packet];
        UNROLLED
        for (int i = 0; i < rows; i++) {
            typename shape::packet a = slab.a[first_row + i][packet];
            real *row = sums + i * THREAD_COLUMNS;
            UNROLLED
            for (int f = 0; f < shape::PACKET; f++) {
                UNROLLED
                for (int j = 0; j < THREAD_COLUMNS; j++)
                    row[j] = fold_feature(how, row[j], a.features[f], b[j].features[f], p);
            }
        }
    }
}

/* The thread's columns are `column` and every 32nd after it. They are `plain` if all are in the
 * result and there is nothing to carry. */
template <class real, bool plain>
static __device__ void store_row(const distance_args &args, int row, int column, int64_t start,
                                 real *sums)
{
    int from = (int)max(distance_first_column(&args, row), (int64_t)0) - column;
    int to = (int)args.columns - column;
    auto each_column = [&](auto visit) {
        UNROLLED
        for (int j = 0; j < THREAD_COLUMNS; j++)
            if (plain || (j * WARP >= from && j * WARP < to))
                visit(sums[j], j * WARP);
    };
    if (!plain && args.carry) {
        each_column([&](real &sum, int step) { sum = carry_sum(&args, row, column + step, sum); });
        if (!args.last_stretch)
            return;
    }
    finish_sums(&args.formula, sums, THREAD_COLUMNS);
    if (sizeof(real) == sizeof(double) && args.formula.f64_result)
        each_column([&](real sum, int step) { ((double *)args.result + start)[step] = sum; });
    else
        each_column([&](real sum, int step) { ((float *)args.result + start)[step] = (float)sum; });
}

template <class real>
static __device__ void store_sums(const distance_args &args, int row, int column, real *sums,
                                  typename tile<real>::memory &memory)
{
    using shape = tile<real>;
    constexpr int PARKED_SUMS = shape::PARKED_ROWS * THREAD_COLUMNS;
    int end = min(row + shape::THREAD_ROWS, (int)args.rows);
    bool plain = !args.carry && column >= distance_first_column(&args, end) &&
                 column + TILE_COLUMNS - WARP < (int)args.columns;
    int64_t start = distance_row_start(&args, row) + column;
#pragma unroll 1
    while (row < end) {
        UNROLLED
        for (int i = 0; i < PARKED_SUMS; i++)
            memory.parked[i / THREAD_COLUMNS][threadIdx.x].sums[i % THREAD_COLUMNS] = sums[i];
        UNROLLED
        for (int i = PARKED_SUMS; i < shape::SUMS; i++)
            sums[i - PARKED_SUMS] = sums[i];
#pragma unroll 1
        for (int i = 0; i < shape::PARKED_ROWS && row < end; i++, row++) {
            typename shape::parked_row parked = memory.parked[i][threadIdx.x];
            if (plain)
                store_row<real, true>(args, row, column, start, parked.sums);
            else
                store_row<real, false>(args, row, column, start, parked.sums);
            start += args.pitch - (args.condensed ? row + 1 : 0);
        }
    }
}

template <class real, fold how>
static __global__ __launch_bounds__(THREADS, 2) void measure_tiles(distance_args args,
                                                                   bool in_packets)
{
    using shape = tile<real>;
    __shared__ typename shape::memory memory;
    int across = howmany(args.columns, TILE_COLUMNS), features = args.features;
    int top = blockIdx.x / across * shape::ROWS, left = blockIdx.x % across * TILE_COLUMNS;
    int first_row = top + threadIdx.x / WARP * shape::THREAD_ROWS;

    auto fetch = [&](int turn, int start) {
        if (in_packets)
            fetch_slab<real, typename shape::packet>(&memory.slabs[turn], args, top, left, start);
        else
            fetch_slab<real, real>(&memory.slabs[turn], args, top, left, start);
    };

    real sums[shape::SUMS] = {};
    fetch(0, 0);
    for (int start = 0, turn = 0; start < features; start += shape::SLAB, turn ^= 1) {
        __pipeline_wait_prior(0);
        __syncthreads();
        if (start + shape::SLAB < features)
            fetch(turn ^ 1, start + shape::SLAB);
        int count = min(features - start, shape::SLAB);
        if (first_row + 1 < (int)args.rows)
            fold_slab<real, how, shape::THREAD_ROWS>(memory.slabs[turn], count, args.formula.p,
                                                     sums);
        else if (first_row < (int)args.rows) /* a single query is then as quick as b can be read */
            fold_slab<real, how, 1>(memory.slabs[turn], count, args.formula.p, sums);
    }
    __syncthreads();
    store_sums(args, first_row, left + threadIdx.x % WARP, sums, memory);
}

template <class real> static void launch(cudaStream_t stream, const distance_args &args)
{
    unsigned tiles = howmany(args.rows, tile<real>::ROWS) * howmany(args.columns, TILE_COLUMNS);
    size_t lengths = (args.a_pitch | args.b_pitch | args.features) * sizeof(real);
    bool in_packets = ((uintptr_t)args.a | (uintptr_t)args.b | lengths) % PACKET_BYTES == 0;
    switch (args.formula.fold) {
#define LAUNCH(how)                                                                \
    case how:                                                                      \
        measure_tiles<real, how><<<tiles, THREADS, 0, stream>>>(args, in_packets); \
        break;
        EACH_FOLD(LAUNCH)
    }
}

int cuda_distance(void *queue, const distance_args *args)
{
    (args->formula.f64 ? launch<double> : launch<float>)(((cuda_queue *)queue)->stream, *args);
    return cudaGetLastError();
}
