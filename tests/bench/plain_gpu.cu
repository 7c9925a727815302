/* Prints, in milliseconds, what a scene takes with one thread a pixel and no shortcuts; and then
 * the steps that its escaping pixels need, the steps of all pixels, and the card's FMAs a ms. */
#include <stdio.h>

#include <algorithm>

#include "plain.h"

constexpr int FMA_CHAINS = 8, FMA_ROUNDS = 8192, FMA_BLOCKS = 8448, FMA_THREADS = 256;

__global__ void count_kernel(struct plain_scene scene, int *counts)
{
    int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
    if (column < scene.width && row < scene.height)
        counts[(size_t)row * scene.width + column] = scene.is_f64
                                                         ? plain_count_f64(&scene, column, row)
                                                         : plain_count_f32(&scene, column, row);
}

template <typename real> __global__ void fma_kernel(real factor, int *never)
{
    real chains[FMA_CHAINS], sum = 0;
    for (int i = 0; i < FMA_CHAINS; i++)
        chains[i] = threadIdx.x + i;
#pragma unroll 128
    for (int round = 0; round < FMA_ROUNDS; round++)
        for (real &chain : chains)
            chain = fma(chain, factor, factor);
    for (real chain : chains)
        sum += chain;
    if (sum < 0)
        *never = 1;
}

template <typename work_type> static float best_ms(work_type work)
{
    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    float best = INFINITY, ms;
    for (int run = 0; run < 3; run++) {
        cudaEventRecord(start);
        work();
        cudaEventRecord(stop);
        cudaEventSynchronize(stop);
        cudaEventElapsedTime(&ms, start, stop);
        best = std::min(best, ms);
    }
    return best;
}

int main(int count, char **words)
{
    if (count != 8)
        return EXIT_FAILURE;
    struct plain_scene scene = plain_scene_of(words);
    size_t pixels = (size_t)scene.width * scene.height;
    int *counts, *copy = (int *)malloc(pixels * sizeof(int));
    cudaMalloc(&counts, pixels * sizeof(int));
    dim3 blocks((scene.width + 15) / 16, (scene.height + 15) / 16);
    float plain_ms = best_ms([&] { count_kernel<<<blocks, dim3(16, 16)>>>(scene, counts); });
    float fma_ms = best_ms([&] {
        if (scene.is_f64)
            fma_kernel<<<FMA_BLOCKS, FMA_THREADS>>>(0.5, counts);
        else
            fma_kernel<<<FMA_BLOCKS, FMA_THREADS>>>(0.5f, counts);
    });
    if (cudaMemcpy(copy, counts, pixels * sizeof(int), cudaMemcpyDeviceToHost) != cudaSuccess)
        return EXIT_FAILURE;
    double escaping_steps = 0, inside_steps = 0;
    for (size_t i = 0; i < pixels; i++)
        escaping_steps += copy[i], inside_steps += copy[i] ? 0 : scene.iterations;
    printf("%f %.0f %.0f %.0f\n", plain_ms, escaping_steps, escaping_steps + inside_steps,
           (double)FMA_CHAINS * FMA_ROUNDS * FMA_BLOCKS * FMA_THREADS / fma_ms);
    free(copy);
}
