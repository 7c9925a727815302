/* Lets one header compile as C and as CUDA. Both are built without implicit fusing, so the same
 * source gives the same bits; call fma() where it is wanted. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define KERNEL_FN static __host__ __device__ __forceinline__
#define KERNEL_API extern "C"
#else
#define KERNEL_FN static inline __attribute__((always_inline, unused))
#define KERNEL_API extern
#endif
