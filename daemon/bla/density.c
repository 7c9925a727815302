#include "bla/density.h"

#include <sys/param.h>

#include "bla/steps.h"

/* Work is in plain steps. */
#define STEP_WORK 8

/* A step with mixed terms takes up to this many times as long, and its table many times as long to
 * build. So it must save that share, in a view whose slowest samples have this much work. */
#define LEAST_SAVING 4
#define LEAST_WORK 0x1p17

#define MOST_POINTS (1 << 24) /* whose table would take a gigabyte */

/* Mixed terms hold until b·c is about 2^-this of Z, and not 2^-bits. */
#define MIXED_OCTAVES 8

struct table {
    const char *steps;
    size_t step_bytes;
};

static const struct bla_node *node_at(struct table table, uint32_t index)
{
    return (const struct bla_node *)(table.steps + index * table.step_bytes);
}

static struct table table_of(const struct blob *steps, struct variant variant)
{
    return (struct table){ steps->data, bla_arithmetic_of(variant)->step_bytes };
}

/* To cover `length` points with the longest steps that hold for c, or as many as pass `enough`. */
static double work_along(struct table table, int32_t c_exponent, uint32_t length, double enough)
{
    double work = 0;
    const struct bla_node *node = node_at(table, 0);
    for (uint32_t covered = 0; covered < length && work < enough;) {
        while (node->longer && c_exponent < node_at(table, node->longer)->c_radius)
            node = node_at(table, node->longer);
        while (node->first && c_exponent >= node->c_radius)
            node = node_at(table, node->shorter);
        work += c_exponent < node->c_radius ? STEP_WORK : node->length;
        covered += node->length;
        node = node_at((struct table){ (const char *)node, table.step_bytes }, 1);
    }
    return work;
}

bool bla_wants_mixed_terms(const struct blob *steps, struct variant variant, int32_t bits,
                           int32_t c_exponent, uint32_t length, uint64_t limit)
{
    if (length > MOST_POINTS || limit < LEAST_WORK)
        return false;
    struct table table = table_of(steps, variant);
    double mixed = work_along(table, c_exponent - (bits - MIXED_OCTAVES), length, INFINITY);
    double enough = MAX(LEAST_SAVING * mixed, LEAST_WORK * length / (double)limit);
    return work_along(table, c_exponent, length, enough) >= enough;
}

/* A step from Z₀ holds while |b·c| < 2^-bits·|Z| all along it, and a nucleus is |Z / b| away. */
uint32_t bla_length_at_reach(const struct blob *steps, struct variant variant, int32_t bits,
                             int32_t reach)
{
    struct table table = table_of(steps, variant);
    const struct bla_node *node = node_at(table, 0);
    while (node->longer && reach - bits <= node_at(table, node->longer)->c_radius)
        node = node_at(table, node->longer);
    return node->length;
}
