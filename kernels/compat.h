/* Lets one header compile as C, C++ and CUDA. All are built without implicit fusing, so the same
 * source gives the same bits; call fma() where it is wanted. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define KERNEL_METHOD __host__ __device__ __forceinline__
#else
#define KERNEL_METHOD inline __attribute__((always_inline, unused))
#endif
#define KERNEL_FN static KERNEL_METHOD

#ifdef __cplusplus
#define KERNEL_API extern "C"
#else
#define KERNEL_API extern
#endif

/* Goes before a loop whose count is a constant. */
#if defined __CUDA_ARCH__
#define UNROLLED _Pragma("unroll")
#elif defined __CUDACC__
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* Goes before a loop over a few lanes, which GCC would otherwise unroll and leave scalar. */
#ifdef __CUDACC__
#define VECTORISED
#else
#define VECTORISED _Pragma("GCC unroll 1")
#endif
