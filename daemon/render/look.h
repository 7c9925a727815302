/* From a style to the look that the colour kernel draws. */
#pragma once

#include "kernels/colour/colourings/list.h"
#include "kernels/colour/launch.h"
#include "params/param.h"

/* Smooth values that part a view into equal areas, from the lowest to the highest. */
struct quantiles {
    uint32_t count;
    bool is_known; /* or else the probe is to find them */
    double values[MAX_QUANTILES];
};

/* The finer controls of colour. A picture's query names only those that were given. */
struct look_style {
    double light, strength, slope_power, density, shift, phase;
    enum blend blend;
    enum differences differences;
    bool dither, jitter;
    const char *value_text, *trap_text, *interior_text, *waves_text, *quantiles_text;

    struct expression value;
    uint8_t interior[3];
    bool is_transparent;
    struct waves waves;
    struct quantiles quantiles;
};

extern const struct param look_params[];

struct picture;
struct style;

/* Follows style_params. Settles cycle=auto for the colourings that do not go by iterations. */
bool look_parse(struct style *, const struct args *, struct error *);

bool look_reads_trap(const struct style *);

/* Its struct colour_tables. */
struct blob *look_tables(const struct style *, struct error *);

struct look look_of(const struct picture *, enum product);

/* Whether the iteration's own launch can colour by it. The pixels are the same either way. */
bool look_is_inlined(const struct look *);

bool look_needs_quantiles(const struct style *);

bool quantiles_parse(struct quantiles *, const char *name, const char *text, struct error *);

/* From a probe's smooth values, which it sorts. */
void quantiles_fit(struct quantiles *, double *values, int count);

/* As the parameter has them. Returns `text`. */
#define QUANTILES_TEXT_BYTES (MAX_QUANTILES * 32)
const char *quantiles_print(char text[QUANTILES_TEXT_BYTES], const struct quantiles *);

/* Those that lie this part of the way from one view's to another's, for a movie. */
struct quantiles quantiles_between(const struct quantiles *, const struct quantiles *, double part);
