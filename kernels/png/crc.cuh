/* CRC-32 in any order. The CRC is linear: each word of a message adds word · x^n to it, modulo the
 * CRC's polynomial, where n counts the bits from the word's first to the message's end. */
#pragma once

#include <stdint.h>

constexpr uint32_t CRC_POLYNOMIAL = 0xedb88320; /* reflected, so 1 is the top bit */
constexpr uint32_t CRC_ONE = 0x80000000;
constexpr uint32_t CRC_TABLE_SIZE = 2048;
constexpr uint32_t CRC_MAX_BITS = CRC_TABLE_SIZE * CRC_TABLE_SIZE;

static constexpr __host__ __device__ uint32_t crc_times_x(uint32_t value)
{
    return value >> 1 ^ (value & 1 ? CRC_POLYNOMIAL : 0);
}

static constexpr __host__ __device__ uint32_t crc_multiply(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (int i = 0; i < 32; i++, b = crc_times_x(b))
        product ^= a & CRC_ONE >> i ? b : 0;
    return product;
}

struct crc_powers {
    uint32_t low[CRC_TABLE_SIZE];  /* x^i */
    uint32_t high[CRC_TABLE_SIZE]; /* x^(i · CRC_TABLE_SIZE) */
};

static constexpr crc_powers tabulate_crc_powers()
{
    crc_powers powers = { { CRC_ONE }, { CRC_ONE } };
    for (uint32_t i = 1; i < CRC_TABLE_SIZE; i++)
        powers.low[i] = crc_times_x(powers.low[i - 1]);
    uint32_t stride = crc_times_x(powers.low[CRC_TABLE_SIZE - 1]);
    for (uint32_t i = 1; i < CRC_TABLE_SIZE; i++)
        powers.high[i] = crc_multiply(powers.high[i - 1], stride);
    return powers;
}

static constexpr __device__ crc_powers CRC_POWERS = tabulate_crc_powers();

/* x^bits, for fewer than CRC_MAX_BITS. */
static __device__ uint32_t crc_power(uint32_t bits)
{
    return crc_multiply(CRC_POWERS.low[bits % CRC_TABLE_SIZE],
                        CRC_POWERS.high[bits / CRC_TABLE_SIZE]);
}
