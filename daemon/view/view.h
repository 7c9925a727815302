/* Which part of the plane a picture shows, to as many digits as it takes. */
#pragma once

#include "base/blob.h"
#include "kernels/camera.h"
#include "kernels/formula/program.h"
#include "params/param.h"
#include "view/decimal.h"

#define VIEW_MAX_SIDE (1 << 20)
#define VIEW_MAX_STRETCH 1e9
#define VIEW_FARTHEST 1e150 /* its square is still a double */
#define STRETCH_TEXT_BYTES 64

struct task;

struct point {
    mpfr_t re, im;
};

static inline void point_set(struct point *to, const struct point *from)
{
    mpfr_set(to->re, from->re, MPFR_RNDN);
    mpfr_set(to->im, from->im, MPFR_RNDN);
}

static inline size_t point_bytes(mpfr_prec_t bits)
{
    return 2 * mpfr_custom_get_size(bits);
}

/* To so many significant digits: as the args `re` and `im`, or as one arg of the form re,im. */
bool centre_add(struct args *, const struct point *, int digits, struct error *);
bool point_add(struct args *, const char *name, const struct point *, int digits, struct error *);

/* Offsets grow 2^octaves times along a direction, and shrink as much across it. All zero is none.
 */
struct stretch {
    double octaves, degrees;
};

enum projection { PROJECTION_PLANE, PROJECTION_EXPONENTIAL };

struct view {
    /* Each is rounded from its digits to the same precision, which depends on the span alone and
     * in coarse steps. So equal text gives equal numbers at nearby depths. */
    struct point centre;
    struct point anchor; /* the centre, unless one was given that is near enough to serve */
    struct point julia;  /* c, if is_julia */
    bool is_julia;
    struct formula_program formula;
    struct blob *typed; /* or NULL; see formula_choose */

    mpfr_t span_x, span_y; /* of the whole image, before rotation */
    uint32_t width, height;
    double rotate_degrees;
    bool flip;
    enum projection projection;
    struct stretch stretch;
    bool stretch_is_auto; /* then it is none until it is `computed` */

    /* The parts that are no longer as the request spelt them. `points` are centre, anchor and c. */
    struct computed {
        bool points, span, stretch;
    } computed;

    struct blob *counted; /* its numbers in max-memory; NULL if they are short, and in a copy */
};

/* A view's parameters. Decimals stay text, because how many of their digits count depends on the
 * span. */
struct view_wording {
    const char *re, *im, *span, *zoom, *bbox, *anchor, *julia, *formula, *start, *converge,
        *stretch;
    uint64_t width, height;
    double rotate;
    bool flip;
    enum projection projection;
};

extern const struct param view_params[];

/* Where the args name no place, a named typed formula brings that of its whole set. */
bool view_wording_parse(struct view_wording *, const struct args *, struct error *);

/* The view needs view_free only if this succeeds. */
bool view_parse(struct view *, const struct args *, const struct limits *, struct error *);

/* Adds the parameters from which view_parse gives this view. Decimals that are not `computed` keep
 * their text in `given`, and so all their digits. */
bool view_describe(struct args *, const struct view *, const struct args *given, struct task *,
                   struct error *);

/* Parses the description of `from`, whose computed span or stretch may call for more digits. */
bool view_reread(struct view *, const struct view *from, const struct args *given, struct task *,
                 struct error *);

/* `like` at another span, with the same shape. It keeps all of that view's digits. */
void view_init(struct view *, const struct view *like, mpfr_srcptr span_y);
void view_free(struct view *);

/* Sets its rotation. The stretch stays as it lies in the plane, where the skew is that it undoes.
 */
void view_turn_to(struct view *, double degrees);

/* The view's stretch as it acts after the rotation, and so with the plane's own angle. */
struct stretch view_stretch_in_plane(const struct view *);
void stretch_apply(struct stretch, double *x, double *y);

/* A number above 0; re,im; and S,ANGLE. */
bool span_parse(mpfr_ptr, const char *name, const char *text, const struct limits *,
                struct error *);
bool point_parse(struct point *, const char *name, const char *text, const struct limits *,
                 struct error *);
bool stretch_parse(struct stretch *, const char *text, const struct limits *, struct error *);
void stretch_print(char text[STRETCH_TEXT_BYTES], struct stretch);

/* How far the point is from the centre, as the picture shows it, in its shorter sides. */
void view_distance_to(mpfr_ptr sides, const struct view *, const struct point *);

bool view_has_square_pixels(const struct view *);

/* Of its shorter side. */
long view_span_exponent(const struct view *);

/* The bits after the point that the anchor's orbit needs. */
long view_orbit_bits(const struct view *);

/* How many significant digits hold the centre, for decimals_add. */
int view_digits(const struct view *);

/* Lays `columns` by `rows` samples over the view. A relative grid gives offsets from the anchor,
 * with an exponent, for perturbation. */
struct camera view_camera(const struct view *, uint32_t columns, uint32_t rows, bool relative);
