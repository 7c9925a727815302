/* PNG on the GPU: Paeth's filter, runs, and a Huffman code fitted to each chunk. Searching for
 * other matches would save about a tenth of the bytes, at many times the cost. */
#include <sys/param.h>

#include "kernels/cuda/cuda.h"
#include "kernels/png/emit.cuh"
#include "kernels/png/filter.cuh"
#include "kernels/png/fit.cuh"
#include "kernels/png/survey.cuh"

static strip lay_out(const png_args *args)
{
    png_layout layout = png_layout_of(args->shape);
    adler_sums *adler = (adler_sums *)args->scratch;
    segment_notes *segments = (segment_notes *)(adler + 1);
    chunk_notes *chunks = (chunk_notes *)(segments + layout.bands * layout.band_segments);
    return { layout, adler, segments, chunks,
             (uint8_t *)(chunks + layout.bands * layout.band_chunks) };
}

/* About four words a thread. */
static uint32_t threads_for_row(size_t bytes)
{
    return MIN(roundup(bytes / 15 + 1, 32), 1024);
}

int cuda_png_encode(void *queue, const png_args *args)
{
    cudaStream_t stream = ((cuda_queue *)queue)->stream;
    strip strip = lay_out(args);
    dim3 rows(strip.band_rows, strip.bands), segments(strip.band_segments, strip.bands);
    dim3 chunks(strip.band_chunks, strip.bands);

    uint32_t threads = threads_for_row(strip.row_bytes);
    if (args->shape.has_alpha && args->shape.is_16_bit)
        filter_rows<<<rows, threads, 0, stream>>>(strip, (const with_alpha<2> *)args->pixels);
    else if (args->shape.has_alpha)
        filter_rows<<<rows, threads, 0, stream>>>(strip, (const with_alpha<1> *)args->pixels);
    else if (args->shape.is_16_bit)
        filter_rows<<<rows, threads, 0, stream>>>(strip, (const uint64_t *)args->pixels);
    else
        filter_rows<<<rows, threads, 0, stream>>>(strip, (const uint32_t *)args->pixels);
    survey_segments<<<segments, THREADS, 0, stream>>>(strip, args->chunks);
    fit_chunks<<<chunks, THREADS, 0, stream>>>(strip);
    emit_segments<<<segments, THREADS, 0, stream>>>(strip, (uint32_t *)args->chunks, args->summary);
    return cudaGetLastError();
}
