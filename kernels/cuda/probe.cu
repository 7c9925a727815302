#include "kernels/matrix/probe.h"

#include <sys/param.h>

#include "kernels/cuda/cuda.h"

constexpr int THREADS = 256;
constexpr int CHAINS = FMA_CHAINS_MULTIPLE / THREADS;

template <class real>
static __global__ void run_chains(real *values, uint32_t rounds, real factor, real addend)
{
    values += ((size_t)blockIdx.x * THREADS + threadIdx.x) * CHAINS;
    real x[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        x[i] = values[i];
    for (uint32_t done = 0; done < rounds; done += FMA_ROUNDS_MULTIPLE) {
        UNROLLED
        for (int i = 0; i < FMA_ROUNDS_MULTIPLE * CHAINS; i++)
            x[i % CHAINS] = fma(x[i % CHAINS], factor, addend);
    }
    for (int i = 0; i < CHAINS; i++)
        values[i] = x[i];
}

template <class real> static void launch_chains(cudaStream_t stream, const fma_chains_args &args)
{
    run_chains<real><<<args.count / FMA_CHAINS_MULTIPLE, THREADS, 0, stream>>>(
        (real *)args.values, args.rounds, (real)args.factor, (real)args.addend);
}

int cuda_fma_chains(void *queue, const fma_chains_args *args)
{
    (args->f64 ? launch_chains<double> : launch_chains<float>)(((cuda_queue *)queue)->stream,
                                                               *args);
    return cudaGetLastError();
}

static __global__ void step_fours(const five_steps_args args)
{
    size_t i = (size_t)blockIdx.x * THREADS + threadIdx.x;
    if (i >= args.count / 4)
        return;
    int4 *four = (int4 *)args.values + i, x = *four;
    *four = { five_steps(&args, x.x), five_steps(&args, x.y), five_steps(&args, x.z),
              five_steps(&args, x.w) };
}

int cuda_five_steps(void *queue, const five_steps_args *args)
{
    cudaStream_t stream = ((cuda_queue *)queue)->stream;
    step_fours<<<howmany(args->count / 4, THREADS), THREADS, 0, stream>>>(*args);
    return cudaGetLastError();
}
