/* Ultra Fractal's gradients, which Apophysis writes too. A file holds any number of entries:
 *
 *     Name {
 *     gradient:
 *       title="Name" smooth=yes rotation=1 index=0 color=6555392 index=64 color=13331232
 *     opacity:
 *       smooth=no index=0 opacity=255
 *     }
 *
 * An index is a place on a ring of 400, with the rotation already in it. A colour is
 * red + 256·green + 65536·blue. */
#include <math.h>

#include "formats/location/programs.h"

#define PLACES 400
#define SPACE " \t\r\n"

struct gradient {
    uint8_t colours[PLACES][3];
    bool is_node[PLACES];
    bool is_smooth;
};

/* ---- Reading ---- */

/* Finds the next line that starts with this, and moves past that start. */
static bool find_line(struct text *text, const char *start)
{
    while (!text_is_empty(*text)) {
        text_skip_blanks(text);
        if (text_take(text, start))
            return true;
        text_take_line(text);
    }
    return false;
}

/* Up to a space that is not in quotes, or a closing brace. It is empty at the entry's end. */
static struct text take_word(struct text *text)
{
    while (text_skip(text, SPACE), text_skip_blanks(text), text_take(text, ";"))
        text_take_line(text);
    struct text word = { text->at };
    for (bool is_quoted = false; !text_is_empty(*text); text->at++) {
        if (!is_quoted && *text->at && strchr(SPACE "};", *text->at))
            break;
        is_quoted ^= *text->at == '"';
    }
    word.end = text->at;
    return word;
}

static bool is_word(struct text word, const char *wanted)
{
    return text_take(&word, wanted) && text_is_empty(word);
}

static bool read_whole(struct text word, const char *key, int64_t *number, struct error *error)
{
    struct text rest = word;
    bool is_negative = text_take(&rest, "-");
    const char *digit = rest.at;
    size_t digits = text_skip(&rest, DIGITS);
    if (!digits || digits > 10 || !text_is_empty(rest))
        return fail(error, STATUS_INVALID, "the .ugr's %s must be a whole number, not '%.*s'", key,
                    (int)MIN(text_length(word), 40), word.at);
    for (*number = 0; digit < rest.at; digit++)
        *number = 10 * *number + (is_negative ? '0' - *digit : *digit - '0');
    return true;
}

/* From after `gradient:` to the end of its entry, or to the next layer's. */
static bool read_entry(struct gradient *gradient, struct text *text, struct ignored *ignored,
                       struct error *error)
{
    bool has_colours = true; /* the section */
    int64_t place = -1, number;
    for (struct text word; word = take_word(text), !text_is_empty(word);) {
        if (word.end[-1] == ':' && !memchr(word.at, '=', text_length(word))) {
            has_colours = false;
            if (is_word(word, "layer:"))
                return true;
        } else if (!has_colours) {
            if ((text_take(&word, "opacity=") || text_take(&word, "alpha=")) &&
                !is_word(word, "255"))
                ignored_add(ignored, "opacity");
        } else if (text_take(&word, "smooth=")) {
            gradient->is_smooth = is_word(word, "yes");
        } else if (text_take(&word, "index=")) {
            if (!read_whole(word, "index", &number, error))
                return false;
            place = (number % PLACES + PLACES) % PLACES;
        } else if (text_take(&word, "color=")) {
            if (!read_whole(word, "color", &number, error))
                return false;
            if (place < 0)
                return fail(error, STATUS_INVALID, "a color of the .ugr has no index before it");
            for (int channel = 0; channel < 3; channel++)
                gradient->colours[place][channel] = (uint64_t)number >> 8 * channel;
            gradient->is_node[place] = true;
            place = -1;
        }
    }
    return text_take(text, "}") ||
           fail(error, STATUS_INVALID, "the .ugr's gradient has no closing }; is it cut short?");
}

/* ---- Between the nodes ---- */

/* How many places it is to the next node, in the direction 1 or −1. */
static int gap_from(const struct gradient *gradient, int node, int direction)
{
    int gap = 1;
    while (!gradient->is_node[(node + direction * gap + PLACES) % PLACES])
        gap++;
    return gap;
}

/* That of a cubic which overshoots no node (Fritsch and Butland, 1984). */
static double slope_at(const struct gradient *gradient, int node, int channel)
{
    int back = gap_from(gradient, node, -1), on = gap_from(gradient, node, 1);
    double level = gradient->colours[node][channel];
    double before = (level - gradient->colours[(node - back + PLACES) % PLACES][channel]) / back;
    double after = (gradient->colours[(node + on) % PLACES][channel] - level) / on;
    return before * after > 0
               ? 3 * (back + on) / ((2 * on + back) / before + (on + 2 * back) / after)
               : 0;
}

static void fill_after(struct gradient *gradient, int node)
{
    int gap = gap_from(gradient, node, 1), next = (node + gap) % PLACES;
    for (int channel = 0; channel < 3; channel++) {
        double level = gradient->colours[node][channel];
        double rise = gradient->colours[next][channel] - level;
        double leaving = gradient->is_smooth ? gap * slope_at(gradient, node, channel) - rise : 0;
        double arriving = gradient->is_smooth ? gap * slope_at(gradient, next, channel) - rise : 0;
        for (int i = 1; i < gap; i++) {
            double t = (double)i / gap, bend = t * (1 - t) * (leaving * (1 - t) - arriving * t);
            gradient->colours[(node + i) % PLACES][channel] = lround(level + rise * t + bend);
        }
    }
}

/* ---- The file ---- */

static bool has_line(struct text text, const char *start)
{
    return find_line(&text, start);
}

bool palette_is_ugr(struct text text)
{
    return has_line(text, "gradient:") || has_line(text, "::");
}

bool palette_from_ugr(struct text text, struct location *into, struct error *error)
{
    const struct text whole = text;
    bool has_gradient = find_line(&text, "gradient:");
    if (has_line((struct text){ whole.at, text.at }, "::"))
        return fail(error, STATUS_INVALID,
                    "the .ugr is compressed; save it again with Ultra Fractal's option "
                    "to compress parameter files turned off");
    struct gradient gradient = { 0 };
    if (has_gradient && !read_entry(&gradient, &text, &into->ignored, error))
        return fail_within(error, "line %zu: ", text_position(whole, text.at).line);
    if (palette_is_ugr(text))
        ignored_add(&into->ignored, "later gradients");
    bool has_nodes = false;
    for (int place = 0; place < PLACES; place++)
        if (gradient.is_node[place])
            fill_after(&gradient, place), has_nodes = true;
    return location_add_palette(&into->params, gradient.colours[0], has_nodes ? PLACES : 0, error);
}
