#include "kernels/cpu/cpu.h"

const struct kernels PER_ISA(cpu_kernels) = {
    .escape_scratch_bytes = PER_ISA(cpu_escape_scratch_bytes),
    .escape = PER_ISA(cpu_escape),
    .colour = PER_ISA(cpu_colour),
    .png_encode = PER_ISA(cpu_png_encode),
    .resample = PER_ISA(cpu_resample),
    .yuv = PER_ISA(cpu_yuv),
    .distance = PER_ISA(cpu_distance),
    .nearest = PER_ISA(cpu_nearest),
    .fma_chains = PER_ISA(cpu_fma_chains),
    .five_steps = PER_ISA(cpu_five_steps),
    .load_blas = cpu_load_blas,
    .matmul = cpu_matmul,
    .saxpy = cpu_saxpy,
    .fft_orbit = cpu_fft_orbit,
};
