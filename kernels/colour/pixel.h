/* From the light of a pixel's samples to what is stored for it. */
#pragma once

#include "kernels/colour/launch.h"
#include "kernels/colour/light.h"
#include "kernels/colour/light_sum.h"

/* From 0 to 1, and even over any 256 pixels of a row. It is Roberts's R2 sequence (2018) in eight
 * bits, whose neighbours differ as much as they can, and it repeats from one map tile to the next.
 */
KERNEL_FN float dither_threshold(uint32_t x, uint32_t y)
{
    return ((float)((193 * x + 147 * y) % 256) + 0.5f) / 256;
}

KERNEL_FN uint32_t srgb_code(float light, float brightest, float threshold)
{
    return (uint32_t)clampf(fmaf(srgb_encoded(light), brightest, threshold), 0, brightest);
}

KERNEL_FN uint32_t word_of(float value)
{
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

/* `word` is the pixel's in the plane of B. The channels are those of Kalles Fraktaler:
 * NF = 1 − log(ln|z| / ln R) / log(degree), T is arg z in turns, and DE is in pixels. */
KERNEL_FN void store_channels(const struct look *look, uint32_t *word, size_t plane,
                              struct rgb light, const struct raw_sample *raw)
{
    uint64_t count = raw->count ? raw->count + CHANNELS_COUNT_BIAS : UINT64_MAX;
    float beyond = raw->log_log - look->bailout_log_log;
    float fraction = !raw->count ? 0
                     : look->lacks_degrees
                         ? 1 + raw->fraction
                         : 1 - beyond / portable_log2f(degree_after(look, raw, 0));
    word[0] = word_of(light.levels[2]);
    *(word += plane) = word_of(raw->de_x / (float)look->samples);
    *(word += plane) = word_of(raw->de_y / (float)look->samples);
    *(word += plane) = word_of(light.levels[1]);
    *(word += plane) = (uint32_t)count;
    if (channels_split_counts(look->highest_count))
        *(word += plane) = (uint32_t)(count >> 32);
    *(word += plane) = word_of(clampf(fraction, 0, 1));
    *(word += plane) = word_of(light.levels[0]);
    word[plane] = word_of(last_turns(look, raw));
}

/* The share of a pixel that is not interior, if the look has alpha. */
struct alpha {
    bool is_stored;
    float share;
};

/* A PNG's colour is that of the covered part alone, where an EXR's is premultiplied. */
KERNEL_FN uint32_t level_code(struct rgb light, struct alpha alpha, int channel, float brightest,
                              float threshold)
{
    if (channel == 3)
        return alpha.is_stored ? (uint32_t)fmaf(alpha.share, brightest, 0.5f) : 0;
    float level = light.levels[channel];
    return srgb_code(alpha.is_stored && alpha.share > 0 ? level / alpha.share : level, brightest,
                     threshold);
}

/* Pixel (x, y) of the whole image. `middle` is the sample whose numbers stand for it. */
KERNEL_FN void store_pixel(const struct look *look, const struct region *region, void *pixels,
                           uint32_t x, uint32_t y, struct rgb light, struct alpha alpha,
                           const struct raw_sample *middle)
{
    float threshold = look->dither ? dither_threshold(x, y) : 0.5f;
    int64_t element = region_element(region, x - region->left, y - region->top);
    if (look->product == PRODUCT_RGBX) {
        uint32_t pixel = 0;
        for (int i = 0; i < 4; i++)
            pixel |= level_code(light, alpha, i, UINT8_MAX, threshold) << 8 * i;
        ((uint32_t *)pixels)[element] = pixel;
    } else if (look->product == PRODUCT_RGBX16) {
        uint64_t pixel = 0;
        for (int i = 0; i < 4; i++) {
            uint64_t code = level_code(light, alpha, i, UINT16_MAX, threshold);
            pixel |= (code >> 8 | (code & 0xff) << 8) << 16 * i;
        }
        ((uint64_t *)pixels)[element] = pixel;
    } else {
        size_t words = channels_line_words(look->highest_count, alpha.is_stored, region->width);
        uint32_t *line = (uint32_t *)pixels + (y - region->top) * words;
        if (x == region->left) {
            line[0] = y - look->first_row;
            line[1] = (uint32_t)((words - CHANNELS_HEAD_WORDS) * sizeof *line);
        }
        uint32_t *word = line + CHANNELS_HEAD_WORDS + (x - region->left);
        if (alpha.is_stored)
            *word = word_of(alpha.share), word += region->width;
        store_channels(look, word, region->width, light, middle);
    }
}

/* For a stencil. Here and below, `is_plain` is look_is_plain as a constant, or false. */
KERNEL_FN const struct expression *value_of(const struct look *look,
                                            const struct colour_tables *tables, bool is_plain)
{
    return !is_plain && look->has_value ? &tables->value : NULL;
}

/* A pixel of the patch, counted row by row. */
KERNEL_FN void colour_pixel(const struct colour_args *args, uint32_t pixel, bool is_plain)
{
    const struct look *look = &args->look;
    uint32_t samples = look->samples, count = samples * samples, margin = look_margin(look);
    uint32_t *rgbx = (uint32_t *)args->pixels;
    if (args->light_sums) {
        rgbx[pixel] = pixel_of(args->tables, args->light_sums[pixel], count);
        return;
    }
    uint32_t x = pixel % args->patch.width, y = pixel / args->patch.width;
    size_t stride = args->patch.width * samples + 2 * margin;
    const struct raw_sample *corner =
        args->raw + (y * samples + margin) * stride + x * samples + margin;
    struct rgb light = { { 0 } };
    uint64_t sum = 0;
    uint32_t covering = 0;
    for (uint32_t row = 0; row < samples; row++) {
        for (uint32_t column = 0; column < samples; column++) {
            struct stencil stencil = { corner + row * stride + column, (int32_t)stride,
                                       value_of(look, args->tables, is_plain) };
            struct rgb each = sample_light(look, args->tables, stencil, true);
            for (int i = 0; i < 3; i++)
                light.levels[i] += each.levels[i];
            sum += light_sum_of(each);
            covering += stencil.raw->count != 0;
        }
    }
    const struct region *region = &args->region;
    x += args->patch.left, y += args->patch.top;
    struct alpha alpha = { !is_plain && look->has_alpha, (float)covering / (float)count };
    if (look_sums_light(look)) {
        rgbx[region_element(region, x - region->left, y - region->top)] =
            pixel_of(args->tables, sum, alpha.is_stored ? covering : count) |
            level_code(light, alpha, 3, UINT8_MAX, 0) << 24;
        return;
    }
    for (int i = 0; i < 3 && count > 1; i++)
        light.levels[i] /= (float)count;
    store_pixel(look, region, args->pixels, x, y, light, alpha,
                corner + samples / 2 * (stride + 1));
}
