#include "kernels/cpu/cpu.h"

const struct kernels PER_ISA(cpu_kernels) = {
    .escape = 0,
    .png_encode = PER_ISA(cpu_png_encode),
};
