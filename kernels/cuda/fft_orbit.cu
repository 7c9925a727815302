/* The whole card works on one step, a block to a line, so a step costs little more than the
 * latency of its two exchanges, whatever its size. A barrier across the grid would double that.
 * Instead each number carries the parity of its step in its last bit, and its reader waits for it.
 *
 * One bit and one buffer are enough. A line is written from what every line of the other half
 * wrote, and each of those had read all of its own input first: so nothing unread is overwritten.
 */
#include <cooperative_groups.h>
#include <sys/param.h>

#include "kernels/cuda/cuda.h"
#include "kernels/orbit/fft_orbit.h"

/* A block has rows / 4 lanes for each part of a sum. That is enough for a row too. */
constexpr int MOST_THREADS = FFT_PARTS * FFT_LONGEST_LINE / 2 / 4;

struct block {
    const fft_orbit_args &args;
    const fft_matrix &matrix;
    fft_complex *buffer, *spare; /* used in turn, so that a pass needs one barrier */

    __device__ fft_complex *next_buffer()
    {
        fft_complex *next = spare;
        spare = buffer;
        return buffer = next;
    }
};

static __host__ __device__ int buffer_points(const fft_matrix &matrix)
{
    return FFT_PARTS * fft_slot(matrix.rows);
}

static __device__ void send(fft_complex *to, fft_complex value, int step)
{
    asm volatile("st.relaxed.gpu.global.v2.b64 [%0], {%1, %2};" ::"l"(to),
                 "l"(__double_as_longlong(value.x) & ~1LL | step & 1),
                 "l"(__double_as_longlong(value.y) & ~1LL | step & 1));
}

static __device__ void receive(fft_lane &lane, const fft_complex *line, int t, int length, int step)
{
    for (int stale = 1; stale & 1;) {
        stale = 0;
        UNROLLED
        for (int j = 0; j < 4; j++) {
            fft_complex &v = lane.v[j];
            asm volatile("ld.relaxed.gpu.global.v2.f64 {%0, %1}, [%2];"
                         : "=d"(v.x), "=d"(v.y)
                         : "l"(line + t + j * (length >> 2)));
            stale |= (__double2loint(v.x) ^ step) | (__double2loint(v.y) ^ step);
        }
    }
}

/* Every thread calls this, for the barriers. The line's place in the buffers is `offset`. */
static __device__ __forceinline__ void transform(block &b, fft_lane &lane, bool active, int offset,
                                                 int t, int length)
{
    fft_complex *buffer = b.next_buffer() + offset;
    int span = fft_first_span(length);
    if (active && span == 2) {
        fft_pairs(buffer, &lane, t, length);
    } else if (active) {
        fft_butterfly(&lane);
        fft_scatter(buffer, &lane, t, 1);
    }
    for (span = span == 2 ? 2 : 4;; span *= 4) {
        __syncthreads();
        if (active)
            fft_pass(&lane, buffer, b.matrix.twiddles, t, span, length);
        if (4 * span == length)
            return;
        buffer = b.next_buffer() + offset;
        if (active)
            fft_scatter(buffer, &lane, t, span);
    }
}

/* From the digits in the first half of each lane to the rows of this step. */
static __device__ __forceinline__ void transform_column(block &b, fft_lane &lane, int column,
                                                        int step)
{
    int t = threadIdx.x, rows = b.matrix.rows, lanes = rows >> 2;
    lane.v[2] = lane.v[3] = fft_of(0, 0);
    transform(b, lane, t < lanes, 0, t, rows);
    UNROLLED
    for (int j = 0; j < 4; j++)
        if (t < lanes)
            send(b.matrix.by_row + (t + j * lanes) * b.matrix.columns + column, lane.v[j], step);
}

static __device__ __forceinline__ void square_row(block &b, int row, int step)
{
    int t = threadIdx.x, columns = b.matrix.columns, lanes = columns >> 2;
    bool active = t < lanes;
    fft_lane lane = {}, roots = {};
    if (active) {
        UNROLLED
        for (int j = 0; j < 4; j++)
            roots.v[j] = b.matrix.roots[row * columns + t + j * lanes];
        receive(lane, b.matrix.by_row + row * columns, t, columns, step);
        UNROLLED
        for (int j = 0; j < 4; j++)
            lane.v[j] = fft_multiply(lane.v[j], roots.v[j]);
    }
    transform(b, lane, active, 0, t, columns);
    UNROLLED
    for (int j = 0; j < 4; j++)
        lane.v[j] = fft_square(lane.v[j]);
    transform(b, lane, active, 0, t, columns);
    UNROLLED
    for (int j = 0; j < 4; j++)
        if (active)
            send(b.matrix.by_column + (t + j * lanes) * b.matrix.rows + row,
                 fft_multiply(lane.v[j], roots.v[j]), step);
}

/* A digit takes parts from the sums of the next two columns. Transforming those here as well is
 * quicker than a third exchange. Leaves the digits in the lanes of part 0. */
static __device__ __forceinline__ void carry_column(block &b, fft_lane &lane, int column, int step,
                                                    int part, int t, double scale)
{
    int rows = b.matrix.rows, columns = b.matrix.columns, lanes = rows >> 2;
    int source = (column + part) & (columns - 1), wraps = source < column;
    fft_digit c[3];
    UNROLLED
    for (int j = 0; j < 3; j++)
        c[j] = fft_addend(&b.args, (t + j * lanes) * columns + source);
    receive(lane, b.matrix.by_column + source * rows, t, rows, step);
    transform(b, lane, true, part * fft_slot(rows), t, rows);

    bool sound = true;
    fft_complex *parts = b.next_buffer();
    UNROLLED
    for (int j = 0; j < 3; j++) {
        int row = t + j * lanes - wraps;
        if (row >= 0 && row < 2 * lanes)
            parts[part * rows + row] =
                fft_part(lane.v[j], scale, c[j], part, row * columns + column, &sound);
    }
    __syncthreads();
    UNROLLED
    for (int j = 0; j < 2 && part == 0; j++) {
        int row = t + j * lanes, place = row * columns + column;
        fft_complex digit = fft_add(fft_add(parts[row], parts[rows + row]), parts[2 * rows + row]);
        fft_history(&b.matrix, step)[place] = { { (int32_t)digit.x, (int32_t)digit.y } };
        lane.v[j] = digit;
    }
    if (!sound)
        atomicMin(b.args.steps_done, step - 1);
}

/* Reads off the points of steps first + 1 to last, a coordinate to a block. */
static __device__ void find_coordinates(const block &b, int first, int last)
{
    __shared__ int leading;
    int digits = b.args.digits;
    for (int i = 2 * first + blockIdx.x; i < 2 * last; i += gridDim.x) {
        const fft_digit *z = fft_history(&b.matrix, i / 2 + 1);
        if (threadIdx.x == 0)
            leading = digits - 1;
        int place = threadIdx.x;
        for (int left = digits; left > 0; left -= blockDim.x, place += blockDim.x) {
            bool found = place < digits && fft_is_significant(z, i % 2, place);
            if (!__syncthreads_or(found))
                continue;
            if (found)
                atomicMin(&leading, place);
            break;
        }
        __syncthreads();
        if (threadIdx.x == 0)
            b.args.coordinates[i] = fft_coordinate_at(z, digits, i % 2, leading);
    }
}

/* Every thread comes to the same answer: how many steps stand. Lowers the goal if one ends the run.
 */
static __device__ int judge_points(const fft_orbit_args &args, int first, int last, int *goal,
                                   double *gain)
{
    __shared__ fft_coordinate coordinates[2 * FFT_ROUND_STEPS];
    for (int i = threadIdx.x; i < 2 * (last - first); i += blockDim.x)
        coordinates[i] = args.coordinates[2 * first + i];
    __syncthreads();
#pragma unroll 4
    for (int step = first; step < last; step++)
        if (fft_must_stop(&args, &coordinates[2 * (step - first)], gain))
            *goal = min(*goal, step + 1);
    return min(last, *goal);
}

static __device__ void start_columns(block &b)
{
    int t = threadIdx.x, lanes = b.matrix.rows / 4, columns = b.matrix.columns;
    for (int column = blockIdx.x; column < columns; column += gridDim.x) {
        fft_lane lane = {};
        UNROLLED
        for (int j = 0; j < 2 && t < lanes; j++) {
            int place = (t + j * lanes) * columns + column;
            fft_digit digit = fft_history(&b.matrix, 0)[place] = b.args.z[place];
            lane.v[j] = fft_of(digit.part[0], digit.part[1]);
        }
        transform_column(b, lane, column, 1);
    }
}

static __global__ void __launch_bounds__(MOST_THREADS, 2)
    iterate(const fft_orbit_args args, const fft_matrix matrix)
{
    extern __shared__ fft_complex buffers[];
    block b = { args, matrix, buffers, buffers + buffer_points(matrix) };
    auto grid = cooperative_groups::this_grid();
    for (int i = grid.thread_rank(); i < 2 * args.digits; i += grid.size()) {
        fft_set_roots(&matrix, i);
        matrix.by_row[i] = matrix.by_column[i] = fft_of(0, 0); /* as if from step 0 */
    }
    if (grid.thread_rank() == 0)
        *args.steps_done = args.steps;
    grid.sync();
    start_columns(b);

    int lanes = matrix.rows / 4, part = threadIdx.x / lanes, t = threadIdx.x % lanes;
    double scale = 0.5 / args.digits, gain = 0;
    int done = 0;
    for (int goal = args.steps; done < goal;) {
        int first = done, last = min(first + FFT_ROUND_STEPS, goal);
        for (int step = first + 1; step <= last; step++) {
            for (int row = blockIdx.x; row < matrix.rows; row += gridDim.x)
                square_row(b, row, step);
            for (int column = blockIdx.x; column < matrix.columns; column += gridDim.x) {
                fft_lane lane;
                carry_column(b, lane, column, step, part, t, scale);
                transform_column(b, lane, column, step + 1);
            }
        }
        grid.sync();
        goal = *args.steps_done;
        last = min(last, goal);
        find_coordinates(b, first, last);
        grid.sync();
        done = judge_points(args, first, last, &goal, &gain);
    }
    if (grid.thread_rank() == 0)
        *args.steps_done = done;
    for (int i = grid.thread_rank(); i < args.digits; i += grid.size())
        args.last_z[i] = fft_history(&matrix, done)[i];
}

/* The launch is cooperative, since blocks that wait for each other must all be running. */
int cuda_fft_orbit(void *queue, const fft_orbit_args *args)
{
    const cuda_queue *to = (cuda_queue *)queue;
    fft_matrix matrix = fft_matrix_of(args);
    int threads = FFT_PARTS * matrix.rows / 4, blocks_each;
    size_t shared = 2 * buffer_points(matrix) * sizeof(fft_complex);
    if (cudaError_t code =
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, iterate, threads, shared))
        return code;
    void *parameters[] = { (void *)args, &matrix };
    return cudaLaunchCooperativeKernel((void *)iterate,
                                       MIN(matrix.columns, blocks_each * to->card->multiprocessors),
                                       threads, parameters, shared, to->stream);
}
