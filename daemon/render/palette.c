#include "render/palette.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

const struct palette palettes[] = {
    { "default",
      "070b1e,0d1b45,16407e,2478ad,5fbcd3,d5f0ea,fdf0c2,f9bd55,e8742c,ad2f3d,551a4d,1c1033" },
    { "ember", "0a0407,350b16,7c1a1c,c8401a,f2862b,fccb63,fff6d8,d9a066,7a4436,2b1619" },
    { "glacier", "06121f,0f3352,1f6690,56a8c7,b4e3ec,ffffff,b9c9e8,6f80bd,353d7a,14173a" },
    { "aurora", "050d1a,0a3040,0c6b62,2fb57f,aef0a0,f2fbd9,8fd0e0,6a7fd6,7a3fa8,321a58" },
    { "orchid", "140720,43125a,8a2385,d24a94,f796a8,ffe4d6,c9b3ec,7b6fd0,3b3486,1a1442" },
    { "moss", "0b140c,1e3a1c,44692a,8aa23e,d9dc8a,faf4d3,d0a866,94623a,533521,21190f" },
    { "copper", "0d0a09,3d2016,874526,cf8248,f7d2a0,e6f2e4,7cc4b4,338a87,17484f,0c1c22" },
    { "sorbet", "ff8fa3,ffc08a,fff0a8,b5eec2,8fd8f0,a9a8f5,e5a3ec" },
    { "ink", "f7f3e8,c9c6bd,73777f,232a38,0b0e16,232a38,73777f,c9c6bd" },
    { "gray", "000000,ffffff" },
    { "hue", "ff0000,ffff00,00ff00,00ffff,0000ff,ff00ff" },
    { 0 },
};

struct ring {
    int count;
    uint8_t colours[PALETTE_SIZE][3];
};

double linear_of(double srgb)
{
    return srgb <= 0.04045 ? srgb / 12.92 : pow((srgb + 0.055) / 1.055, 2.4);
}

static float variation_of(const struct ring *ring)
{
    int sum = 0;
    for (int i = 0; i < ring->count; i++)
        for (int channel = 0; channel < 3; channel++)
            sum += abs(ring->colours[(i + 1) % ring->count][channel] - ring->colours[i][channel]);
    return (float)sum / (3 * 255);
}

static void fill_tables(struct colour_tables *tables, const struct ring *ring, enum blend blend)
{
    for (int entry = 0; entry <= PALETTE_SIZE; entry++) {
        int index = entry * ring->count / PALETTE_SIZE;
        double part = (double)(entry * ring->count % PALETTE_SIZE) / PALETTE_SIZE;
        part = blend == BLEND_LINEAR ? part : (1 - cos(M_PI * part)) / 2;
        const uint8_t *from = ring->colours[index % ring->count];
        const uint8_t *to = ring->colours[(index + 1) % ring->count];
        for (int channel = 0; channel < 3; channel++) {
            double level = (from[channel] + (to[channel] - from[channel]) * part) / 255;
            tables->srgb_palette[entry][channel] = (float)level;
            tables->palette[entry][channel] = (float)linear_of(level);
        }
        tables->palette[entry][3] = tables->srgb_palette[entry][3] = 0;
    }
    tables->variation = variation_of(ring);
    const size_t brightest = sizeof tables->srgb - 1;
    for (size_t level = 0, light = 0; level <= 255; level++) {
        size_t last = (size_t)(fmin(linear_of(((double)level + 0.5) / 255), 1) * brightest);
        memset(tables->srgb + light, (int)level, last + 1 - light);
        light = last + 1;
    }
}

static bool take_colour(uint8_t colour[3], const char **text)
{
    *text += strspn(*text, " ");
    *text += **text == '#';
    size_t digits = strspn(*text, "0123456789abcdefABCDEF");
    unsigned long hex = strtoul(*text, NULL, 16);
    for (int channel = 0; channel < 3; channel++)
        colour[2 - channel] = digits == 6 ? hex >> 8 * channel : (hex >> 4 * channel & 15) * 0x11;
    *text += digits + strspn(*text + digits, " ");
    return digits == 6 || digits == 3;
}

bool colour_parse(uint8_t colour[3], const char *text)
{
    return take_colour(colour, &text) && !*text;
}

static bool parse_ring(struct ring *ring, const char *text)
{
    for (ring->count = 0; ring->count < PALETTE_SIZE; text++) {
        if (!take_colour(ring->colours[ring->count++], &text))
            return false;
        if (*text != ',')
            return !*text;
    }
    return false;
}

static void refuse(const char *text, struct error *error)
{
    error_set(error, STATUS_INVALID, "or up to %d hex colours such as 000000,ff8800; not '%.64s'",
              PALETTE_SIZE, text);
    for (size_t i = COUNT_OF(palettes) - 1; i-- > 0;)
        error_prefix(error, "%s, ", palettes[i].name);
    error_prefix(error, "palette must be one of ");
}

static struct blob *build_tables(const char *colours, enum blend blend, struct error *error)
{
    struct ring ring;
    if (!parse_ring(&ring, colours)) {
        refuse(colours, error);
        return NULL;
    }
    struct blob *tables = blob_new(sizeof(struct colour_tables), "the palette", error);
    if (tables)
        fill_tables(tables->data, &ring, blend);
    return tables;
}

const char *palette_colours(const char *text)
{
    for (const struct palette *palette = palettes; palette->name; palette++)
        if (strcasecmp(palette->name, text) == 0)
            return palette->colours;
    return text;
}

struct blob *palette_tables(const char *text, enum blend blend, struct error *error)
{
    /* Kept for good, so that devices keep their copies too. */
    static struct blob *named[COUNT_OF(palettes)][BLEND_SINE + 1];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    size_t i = 0;
    while (palettes[i].name && strcasecmp(palettes[i].name, text) != 0)
        i++;
    if (!palettes[i].name)
        return build_tables(text, blend, error);
    pthread_mutex_lock(&lock);
    if (!named[i][blend])
        named[i][blend] = build_tables(palettes[i].colours, blend, error);
    struct blob *tables = blob_retain(named[i][blend]);
    pthread_mutex_unlock(&lock);
    return tables;
}
