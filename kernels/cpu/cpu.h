/* The CPU's kernels. Error codes are errno values.
 *
 * A file named *.isa.c is compiled once for each instruction set, with VECTOR_BYTES its register
 * width, and PER_ISA(name) giving name_portable, name_avx2 or name_avx512. */
#pragma once

#include "base/thread_pool.h"
#include "kernels/kernels.h"

extern const struct kernels cpu_kernels_portable, cpu_kernels_avx2, cpu_kernels_avx512;

const char *cpu_load_blas(void);
int cpu_matmul(void *pool, const struct matmul_args *);
int cpu_saxpy(void *pool, const struct saxpy_args *);
int cpu_fft_orbit(void *pool, const struct fft_orbit_args *);

#ifdef PER_ISA
size_t PER_ISA(cpu_escape_scratch_bytes)(void *pool, const struct escape_args *);
int PER_ISA(cpu_escape)(void *pool, const struct escape_args *);
int PER_ISA(cpu_colour)(void *pool, const struct colour_args *);
int PER_ISA(cpu_png_encode)(void *pool, const struct png_args *);
int PER_ISA(cpu_resample)(void *pool, const struct resample_args *);
int PER_ISA(cpu_yuv)(void *pool, const struct yuv_args *);
int PER_ISA(cpu_distance)(void *pool, const struct distance_args *);
int PER_ISA(cpu_nearest)(void *pool, const struct nearest_args *);
int PER_ISA(cpu_fma_chains)(void *pool, const struct fma_chains_args *);
int PER_ISA(cpu_five_steps)(void *pool, const struct five_steps_args *);
#endif
