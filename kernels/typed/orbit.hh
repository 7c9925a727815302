/* The reference orbits of a typed formula, which daemon/typed builds. They all have the anchor's c,
 * and lie end to end in one table. The first begins one point early, with the step that is `start`.
 */
#pragma once

#include "kernels/fractal/scene.h"
#include "kernels/typed/offset.hh"
#include "kernels/typed/program.h"

KERNEL_FN const struct typed_program &typed_program_of(const struct scene &scene)
{
    const void *program = scene.reference.tables[TYPED_PROGRAM];
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(program)); /* so that no store to a slot could change it */
#endif
    return *(const struct typed_program *)program;
}

/* All that the next step depends on, or an offset of that, or a tangent.
 *
 * With `prev`, a map has a direction that the future contracts, and an offset can lie along it to
 * within far less than its rounding. So in an offset or its tangent, `z` stands for δz +
 * shear·δprev, with the shear of its point, which is 0 along that direction. */
template <typename real> struct motion {
    complex<real> z, prev;
};

template <typename real> KERNEL_FN int32_t exponent_of(const motion<real> &a)
{
    return larger(exponent_of(a.z), exponent_of(a.prev));
}

template <typename real> KERNEL_FN bool is_same(const motion<real> &a, const motion<real> &b)
{
    return (a.z.x == b.z.x) & (a.z.y == b.z.y) & (a.prev.x == b.prev.x) & (a.prev.y == b.prev.y);
}

KERNEL_FN int32_t exponent_of(const matrix<wide> &a)
{
    return larger(exponent_of(a.by_x), exponent_of(a.by_y));
}

template <typename to, typename from> KERNEL_FN motion<to> converted(const motion<from> &a)
{
    return { converted<to>(a.z), converted<to>(a.prev) };
}

/* A number whose modulus is compared with a radius. */
struct circle_test {
    complex<wide> value;
    wide excess; /* |value|² − radius², which the value has too few digits to give */
};

constexpr int32_t SKIP_BITS = 40;      /* of an offset, that a skip or a series must leave right */
constexpr int32_t PLAIN_OFFSETS = 400; /* within 2^±this, f64 can hold an offset's square */

/* A run of steps, taken as their linear map (BLA). What that leaves out is below 2^z_bend·|δ|² and
 * 2^c_bend·|δc|², if the exponents of δ and δc are below the radii. */
struct skip {
    uint32_t length; /* 0 if there is none */
    int32_t z_radius, c_radius, z_bend, c_bend;
    double trap; /* the least on the way */
};

constexpr int SERIES_TERMS = 8;

/* A step of an analytic formula without `prev`, for offsets too long to skip:
 *
 *   δ′ = terms[0]·δ + terms[1]·δ² + … + by_c·δc
 *
 * It is valid while |δ|² is below `radius_squared` and the exponent of δc below `c_limit`. The
 * sample then neither ends on the next point, nor is nearer to a hub. */
struct alignas(16) step_series {
    complex<double> terms[SERIES_TERMS], by_c;
    double radius_squared; /* 0 if there is none */
    double error, noise;   /* the terms are wrong by error·|δ|², and the reference by `noise` */
    int32_t c_radius; /* at this exponent of δc, what is left out is 2^−SKIP_BITS of δ′ */
    int32_t c_limit;
};

constexpr uint32_t NO_POINT = UINT32_MAX;

struct typed_point {
    circle_test z, change; /* Z against the bailout, and Z − prev against `converge` */
    complex<wide> prev, shear;

    /* A sample that is nearer to the point `hub` goes on from there (Zhuoran, 2021). Its offset
     * grows by the gap, and its `z` by turn·δprev. */
    motion<wide> gap;
    complex<wide> turn;
    uint32_t hub;

    struct skip skip;
    step_series series;
    int32_t calm;  /* offsets of a lower exponent cannot end here or on the next point, nor change
                      the trap */
    int32_t noise; /* the exponent of the orbit's own rounding error in this step */
    uint8_t phase; /* of its step, and so of its hub */
    bool is_last;  /* if it has a hub, the orbit has closed a cycle */
    bool is_plain; /* f64 can hold its row */
};

constexpr uint32_t SPARE_HUBS = 7; /* besides one for each phase */
constexpr uint32_t MOST_HUBS = FORMULA_MAX_STEPS + SPARE_HUBS;

/* The points before the steps that contract most. Those are next to critical points, where a sample
 * that followed another point would lose the digits that tell it from its neighbours. */
struct typed_hubs {
    uint32_t count;
    uint32_t points[MOST_HUBS];
    motion<double> places[MOST_HUBS];
    complex<double> c;
};

/* A linear map is a list of blocks, each named for what it gives and what it takes. Without `prev`
 * it has only the first two. Each point has the map of its step, and then that of its skip. */
enum { Z_BY_Z, Z_BY_C, Z_BY_PREV, PREV_BY_Z, PREV_BY_C, PREV_BY_PREV, MOST_BLOCKS_A_MAP };

struct typed_tables {
    const struct typed_program *program;
    const typed_point *points;
    const typed_hubs *hubs;
    const matrix<wide> *maps;
    const row_entry *rows;

    KERNEL_METHOD bool has_prev() const
    {
        return typed_has_prev(program);
    }

    KERNEL_METHOD size_t blocks() const
    {
        return has_prev() ? MOST_BLOCKS_A_MAP : Z_BY_PREV;
    }

    KERNEL_METHOD const matrix<wide> *map(uint32_t index, bool of_skip) const
    {
        return maps + (2 * (size_t)index + of_skip) * blocks();
    }

    /* The first point's comes first, and may have another length. */
    KERNEL_METHOD const row_entry *row(uint32_t index) const
    {
        return index ? rows + program->start.length + (index - (size_t)1) * program->longest_step
                     : rows;
    }

    KERNEL_METHOD const struct expression &expression(uint32_t index) const
    {
        return index ? program->steps[points[index].phase] : program->start;
    }

    /* An offset without its shear. */
    template <typename real>
    KERNEL_METHOD motion<real> upright(uint32_t index, const motion<real> &a) const
    {
        return { has_prev() ? a.z - converted<real>(points[index].shear) * a.prev : a.z, a.prev };
    }

    /* Without `prev`, that part of the result is 0. */
    template <typename real>
    KERNEL_METHOD motion<real> mapped(const matrix<wide> *map, const motion<real> &a,
                                      const complex<real> &dc) const
    {
        auto block = [map](int which, const complex<real> &of) {
            return apply(converted<real>(map[which]), of);
        };
        motion<real> image = { block(Z_BY_Z, a.z) + block(Z_BY_C, dc) };
        if (has_prev())
            image = { image.z + block(Z_BY_PREV, a.prev),
                      block(PREV_BY_Z, a.z) + block(PREV_BY_C, dc) + block(PREV_BY_PREV, a.prev) };
        return image;
    }
};
