/* The reverse of kfr_colours.c. What stays in `rest` is named as ignored. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/location/kfr.h"

#define CUSTOM_BAILOUT 3 /* among the values of BailoutRadiusPreset */

/* For a colouring that it lacks, whose cycle is in other units. On a curve, this is typical of what
 * `auto` finds; on a line we take its own default, a step of the palette to an iteration. */
#define TYPICAL_CYCLE 32

static bool has_value(const struct args *rest, const char *name, const char *value)
{
    const struct arg *arg = args_find(rest, name);
    return arg && strcasecmp(arg->text, value) == 0;
}

/* Removes the parameter if it has that value. */
static bool take_choice(struct args *rest, const char *name, const char *value)
{
    bool matches = has_value(rest, name, value);
    if (matches)
        args_remove(rest, name);
    return matches;
}

static void put_colours(FILE *file, const char *key, struct args *rest, const char *name)
{
    fprintf(file, "%s: ", key);
    for (char *list = args_find(rest, name)->text; *(list += strspn(list, ", #"));) {
        const char *start = list;
        unsigned long hex = strtoul(start, &list, 16);
        for (int channel = 0; channel < 3; channel++)
            fprintf(file, "%lu,",
                    list - start == 6 ? hex >> 8 * channel & 255
                                      : (hex >> 4 * channel & 15) * 0x11);
    }
    fputs("\r\n", file);
    args_remove(rest, name);
}

static void put_waves(FILE *file, struct args *rest)
{
    static const char types[] = "hsb";
    char *list = args_find(rest, "waves")->text;
    fprintf(file, "MultiColor: %d\r\nBlendMC: %d\r\nMultiColors: ", strchr(list, ':') != NULL,
            strstr(list, "palette") != NULL);
    while ((list = strchr(list, ':'))) {
        long type = strchr(types, list[-1]) - types;
        fprintf(file, "%.0f\t0\t%ld,", strtod(list + 1, &list), type);
    }
    fputs("\r\n", file);
    args_remove(rest, "waves");
}

/* For a colouring that it lacks, which stays in `rest`, this is the smooth value's method. */
static int take_method(struct args *rest, bool is_flat)
{
    static const char *const curves[] = { CURVE_NAMES };
    if (has_value(rest, "coloring", "histogram") && take_choice(rest, "quantiles", "2")) {
        args_remove(rest, "coloring");
        take_choice(rest, "curve", "linear");
        return KFR_STRETCHED;
    }
    int found = 0;
    for (int i = 0; i < KFR_METHODS; i++) {
        const struct kfr_method *method = &kfr_methods[i];
        bool is_smooth = !strcmp(method->coloring, "smooth");
        if (i != KFR_STRETCHED && has_value(rest, "curve", curves[method->curve]) &&
            (take_choice(rest, "coloring", is_flat && is_smooth ? "bands" : method->coloring) ||
             is_smooth))
            found = i;
    }
    args_remove(rest, "curve");
    return found;
}

/* IterDiv, at a density of 1. */
static double take_divisor(struct args *rest, int method)
{
    enum curve curve = kfr_methods[method].curve;
    double cycle = take_choice(rest, "cycle", "auto") ? 0 : location_take_real(rest, "cycle");
    if (method == KFR_STRETCHED)
        return cycle ? cycle / 100 : 1;
    bool is_in_other_units =
        !has_value(rest, "value", "off") ||
        (args_find(rest, "coloring") && !has_value(rest, "coloring", "stripes"));
    if (!cycle || is_in_other_units)
        cycle = curve == CURVE_LINEAR ? KFR_STEPS : TYPICAL_CYCLE;
    return curve_at(curve, cycle) / KFR_STEPS;
}

/* Its smooth value is ours plus log_d log₂ R − 1, so the bailout R can stand for a shift. */
static double take_bailout(struct args *rest, uint32_t degree, double own_shift, bool is_fixed)
{
    double bailout = location_take_real(rest, "bailout");
    double shift = strtod(args_find(rest, "shift")->text, NULL);
    double for_shift = exp2(pow(degree, shift - own_shift + 1));
    bool moves = !is_fixed && shift != 0 && for_shift >= 2 && for_shift <= 1e6;
    if (moves || for_shift == 2 || fabs(for_shift / bailout - 1) < 1e-9)
        args_remove(rest, "shift");
    return moves ? round(for_shift * 1e6) / 1e6 : bailout;
}

static void put_method(FILE *file, uint32_t degree, struct args *rest)
{
    bool is_flat = has_value(rest, "coloring", "bands");
    int index = take_method(rest, is_flat);
    const struct kfr_method *method = &kfr_methods[index];
    double divisor = take_divisor(rest, index);
    double offset = location_take_real(rest, "offset"), phase = location_take_real(rest, "phase");
    offset -= index == KFR_STRETCHED ? 0.5 / divisor : 0; /* a histogram counts from the median */
    fprintf(file, "ColorMethod: %d\r\nIterDiv: %s\r\nColorOffset: %ld\r\n", index,
            location_spell(divisor / location_take_real(rest, "density")).text,
            lround((offset - floor(offset)) * KFR_STEPS) % KFR_STEPS);
    fprintf(file, "ColorPhaseStrength: %s\r\nFlat: %d\r\nSmooth: 1\r\n",
            location_spell(100 * phase).text, is_flat);
    take_choice(rest, "blend", "sine");
    fprintf(file, "BailoutRadiusPreset: %d\r\nBailoutRadiusCustom: %s\r\n", CUSTOM_BAILOUT,
            location_spell(take_bailout(rest, degree, method->shift, is_flat || phase != 0)).text);
}

static void put_slopes(FILE *file, struct args *rest)
{
    bool is_relief = take_choice(rest, "shading", "relief");
    bool has_slopes = is_relief || take_choice(rest, "shading", "slopes");
    fprintf(file, "Slopes: %d\r\n", has_slopes);
    for (int i = 0; i < KFR_STENCILS; i++)
        if (take_choice(rest, "differences", kfr_stencils[i]))
            fprintf(file, "Differences: %d\r\n", i);
    if (!has_slopes)
        return;
    double angle = 180 - location_take_real(rest, "light");
    fprintf(file, "SlopeAngle: %.0f\r\n", angle - 360 * floor(angle / 360));
    fprintf(file, "SlopeRatio: %.0f\r\n",
            location_take_real(rest, "strength") * (is_relief ? 50 : 100));
    fprintf(file, "SlopePower: %.0f\r\n", location_take_real(rest, "slope-power"));
}

void kfr_write_colours(FILE *file, uint32_t degree, struct args *rest)
{
    put_colours(file, "Colors", rest, "palette");
    if (!has_value(rest, "interior", "transparent"))
        put_colours(file, "InteriorColor", rest, "interior");
    put_waves(file, rest);
    put_method(file, degree, rest);
    put_slopes(file, rest);
}
