/* The png_encode kernel of each device in TEST_DEVICES, against libpng's decoder. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "formats/image/png_writer.h"
#include "kernels/png/layout.h"

#define SENTINEL_BYTES 64
#define JUNK 0xa5

static struct scheduler *scheduler;
static struct error error;
static unsigned short seed[3];

#define assert_done(call) assert_string_equal((call) ? "" : error.message, "")

/* ---- Pictures ---- */

struct picture {
    uint32_t width, height;
    uint32_t *pixels;
    bool has_alpha;
};

typedef uint32_t painter(uint32_t x, uint32_t y);

static uint32_t below(uint32_t limit)
{
    return (uint32_t)nrand48(seed) % limit;
}

static uint32_t black(uint32_t x, uint32_t y)
{
    return 0 * (x + y);
}

static uint32_t flat(uint32_t x, uint32_t y)
{
    return black(x, y) + 0x2060c0;
}

static uint32_t noise(uint32_t x, uint32_t y)
{
    return black(x, y) + below(1 << 24);
}

/* Few values, so that Paeth's filter meets every kind of tie. */
static uint32_t ties(uint32_t x, uint32_t y)
{
    static const uint32_t levels[] = { 0, 1, 2, 3, 126, 127, 128, 129, 253, 254, 255 };
    uint32_t pixel = black(x, y);
    for (int channel = 0; channel < 3; channel++)
        pixel = pixel << 8 | levels[below(COUNT_OF(levels))];
    return pixel;
}

static uint32_t rings(uint32_t x, uint32_t y)
{
    double phase = sqrt(hypot(x % 5000 - 200.0, y - 100.0));
    return (uint32_t)(128 + 100 * sin(phase)) | (uint32_t)(128 + 90 * sin(phase + 1)) << 8 |
           (uint32_t)(128 + 120 * cos(phase)) << 16;
}

/* Runs of every length, at every alignment. */
static uint32_t specks(uint32_t x, uint32_t y)
{
    return below(2 + (x / 1000 + y) % 300) ? 0 : 1u << 8 * below(3);
}

/* Chunks of each kind side by side. */
static uint32_t patches(uint32_t x, uint32_t y)
{
    static painter *const kinds[] = { noise, noise, black, rings, flat, specks };
    return kinds[y / 16 % COUNT_OF(kinds)](x, y);
}

static struct picture paint(painter *colour, uint32_t width, uint32_t height)
{
    struct picture picture = { width, height, malloc(sizeof(uint32_t) * width * height) };
    assert_non_null(picture.pixels);
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = 0; x < width; x++)
            picture.pixels[(size_t)y * width + x] = colour(x, y);
    return picture;
}

/* ---- Encoding ---- */

struct buffers {
    struct png_args args;
    uint8_t *ends; /* copies of what follows the scratch and the chunks */
};

/* Memory full of junk, with more of it beyond the end. */
static void *junk_memory(struct piece *piece, size_t bytes)
{
    uint8_t *junk = piece_mapped_buffer(piece, bytes + SENTINEL_BYTES);
    void *memory = piece_scratch(piece, bytes + SENTINEL_BYTES);
    if (!piece_failed(piece))
        piece_copy(piece, memory, memset(junk, JUNK, bytes + SENTINEL_BYTES),
                   bytes + SENTINEL_BYTES);
    return memory;
}

static enum step encode_step(struct piece *piece)
{
    const struct picture *rows = piece->recipe;
    struct buffers *buffers = piece->state;
    struct png_args *args = &buffers->args;
    if (args->summary) {
        for (int i = 0; i < 2 * SENTINEL_BYTES; i++)
            if (buffers->ends[i] != JUNK)
                error_set(&piece->error, STATUS_INVALID, "a buffer was overrun");
        piece->tag = args->summary->adler;
        piece_deliver(piece, args->chunks, args->summary->bytes);
        return STEP_DONE;
    }

    args->shape = (struct png_shape){ rows->width, rows->height, .has_alpha = rows->has_alpha };
    size_t scratch_bytes = png_scratch_bytes(args->shape), bound = png_bound(args->shape);
    args->pixels = piece_stage(piece, rows->pixels, sizeof(uint32_t) * rows->width * rows->height);
    args->scratch = junk_memory(piece, scratch_bytes);
    args->chunks = junk_memory(piece, bound);
    args->summary = piece_mapped_buffer(piece, sizeof *args->summary);
    buffers->ends = piece_mapped_buffer(piece, 2 * SENTINEL_BYTES);
    piece_launch(piece, png_encode, args);
    piece_copy(piece, buffers->ends, (char *)args->scratch + scratch_bytes, SENTINEL_BYTES);
    piece_copy(piece, buffers->ends + SENTINEL_BYTES, args->chunks + bound, SENTINEL_BYTES);
    return STEP_AGAIN;
}

struct file {
    struct sink sink;
    FILE *stream;
    char *bytes;
    size_t size;
};

static bool write_to_stream(struct sink *sink, struct blob *bytes, struct error *unused)
{
    (void)unused;
    fwrite(bytes->data, 1, bytes->size, ((struct file *)sink)->stream);
    blob_release(bytes);
    return true;
}

/* Launches of `bands` bands take the devices in turn, from `device`, if `rotate`. */
static struct file encode(struct picture picture, uint32_t bands, int device, bool rotate)
{
    struct file file = { .sink.write = write_to_stream };
    file.stream = open_memstream(&file.bytes, &file.size);
    struct png_description description = { picture.width, picture.height, .query = "",
                                           .has_alpha = picture.has_alpha };
    struct png_writer *writer = png_writer_open(&description, &file.sink, &error);
    assert_done(writer);

    struct task task;
    task_init(&task, scheduler, PRIORITY_INTERACTIVE, 0);
    uint64_t step = (uint64_t)bands * png_band_rows(picture.width);
    for (uint64_t top = 0; top < picture.height; top += step) {
        struct picture rows = { picture.width, MIN(step, picture.height - top),
                                picture.pixels + top * picture.width, picture.has_alpha };
        struct plan plan = { .units = 1,
                             .first_units = 1,
                             .max_units = 1,
                             .step = encode_step,
                             .state_size = sizeof(struct buffers),
                             .recipe = &rows,
                             .recipe_size = sizeof rows };
        struct output output;
        assert_done(run_on_device(&task, device, &plan, &output, &error));
        assert_done(png_writer_put_encoded(writer, output.bytes, rows.height, output.tag, &error));
        device = (device + rotate) % scheduler_report(scheduler).devices;
    }
    assert_done(png_writer_finish(writer, &error));
    png_writer_free(writer);
    fclose(file.stream);
    return file;
}

/* ---- libpng's opinion ---- */

static void complain(png_structp png, const char *message)
{
    (void)png;
    assert_string_equal(message, "");
}

static void assert_decodes_to(struct file file, struct picture picture)
{
    FILE *stream = fmemopen(file.bytes, file.size, "r");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, complain, complain);
    png_infop info = png_create_info_struct(png);
    png_set_user_limits(png, 1 << 20, 1 << 20);
    png_init_io(png, stream);
    png_read_info(png, info);
    if (!picture.has_alpha)
        png_set_filler(png, 0, PNG_FILLER_AFTER);

    uint32_t *row = malloc(sizeof *row * picture.width);
    for (uint32_t y = 0; y < picture.height; y++) {
        png_read_row(png, (png_bytep)row, NULL);
        const uint32_t *expected = picture.pixels + (size_t)y * picture.width;
        if (memcmp(row, expected, sizeof *row * picture.width) != 0)
            print_error("%u×%u differs in row %u\n", picture.width, picture.height, y);
        assert_memory_equal(row, expected, sizeof *row * picture.width);
    }
    png_read_end(png, NULL);
    png_destroy_read_struct(&png, &info, NULL);
    free(row);
    fclose(stream);
}

static size_t size_by_libpng(struct picture picture)
{
    char *bytes;
    size_t size;
    FILE *stream = open_memstream(&bytes, &size);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, complain, complain);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    png_set_IHDR(png, info, picture.width, picture.height, 8, PNG_COLOR_TYPE_RGB, 0, 0, 0);
    png_write_info(png, info);
    png_set_filler(png, 0, PNG_FILLER_AFTER);
    for (size_t y = 0; y < picture.height; y++)
        png_write_row(png, (png_bytep)(picture.pixels + y * picture.width));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(stream);
    free(bytes);
    return size;
}

/* Checks the picture on every device and frees it. Returns the largest file's size. */
static size_t check(struct picture picture)
{
    size_t largest = 0;
    for (int device = 0; device < scheduler_report(scheduler).devices; device++) {
        struct file file = encode(picture, picture.height, device, false);
        assert_decodes_to(file, picture);
        largest = MAX(largest, file.size);
        free(file.bytes);
    }
    free(picture.pixels);
    return largest;
}

/* ---- Tests ---- */

static painter *const painters[] = { black, flat, noise, ties, rings, specks, patches };

static void every_kind_of_picture_at_awkward_sizes(void **state)
{
    (void)state;
    /* 1×3870 fills one segment exactly, and 5160×1 leaves one byte for a second. */
    static const uint32_t sizes[][2] = { { 1, 1 },     { 2, 1 },    { 1, 2 },    { 3, 3 },
                                         { 65, 37 },   { 1, 3870 }, { 1, 3871 }, { 256, 256 },
                                         { 257, 256 }, { 5160, 1 }, { 70000, 2 } };
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        for (size_t kind = 0; kind < COUNT_OF(painters); kind++)
            check(paint(painters[kind], sizes[i][0], sizes[i][1]));
}

static void random_sizes(void **state)
{
    (void)state;
    for (int i = 0; i < 60; i++) {
        uint32_t width = 1 + below(1 << below(14));
        check(paint(painters[i % COUNT_OF(painters)], width, 1 + below(100000 / (width + 50))));
    }
}

static void pictures_with_alpha(void **state)
{
    (void)state;
    for (int i = 0; i < 21; i++) {
        painter *colour = painters[i % COUNT_OF(painters)];
        struct picture picture = paint(colour, 1 + below(1 << below(12)), 1 + below(40));
        for (uint32_t at = 0; at < picture.width * picture.height; at++)
            picture.pixels[at] |= colour(at, 0) << 24;
        picture.has_alpha = true;
        check(picture);
    }
}

static void extreme_shapes(void **state)
{
    (void)state;
    check(paint(specks, 1 << 20, 2));
    check(paint(noise, 1 << 20, 1));
    check(paint(rings, 1, 70000));
    check(paint(patches, 11000, 51)); /* two chunks a band, but one in the last */
}

/* With weights like Fibonacci's numbers, an unlimited Huffman code would be `symbols` deep. */
static void skewed_histograms(void **state)
{
    (void)state;
    for (uint32_t symbols = 14; symbols <= 25; symbols++) {
        uint32_t limits[25] = { 1, 3 };
        for (uint32_t i = 2; i < symbols; i++)
            limits[i] = limits[i - 1] + limits[i - 2] + 2;
        uint32_t count = limits[symbols - 1];

        /* One row, whose differences are what is coded. A stride keeps equal ones apart. */
        struct picture picture = paint(black, divide_up(count, 3), 1);
        uint8_t *bytes = (uint8_t *)picture.pixels;
        for (uint64_t i = 0; i < count; i++) {
            uint32_t symbol = 0;
            while (limits[symbol] <= i * 1000003 % count)
                symbol++;
            size_t at = i / 3 * 4 + i % 3;
            bytes[at] = (at < 4 ? 0 : bytes[at - 4]) + 7 * symbol + 9;
        }
        check(picture);
    }
}

static void bytes_do_not_depend_on_the_grouping(void **state)
{
    (void)state;
    struct picture picture = paint(patches, 1500, 300);
    for (int device = 0; device < scheduler_report(scheduler).devices; device++) {
        struct file whole = encode(picture, picture.height, device, false);
        for (uint32_t bands = 1; bands <= 3; bands += 2) {
            struct file parts = encode(picture, bands, device, false);
            assert_int_equal(parts.size, whole.size);
            assert_memory_equal(parts.bytes, whole.bytes, whole.size);
            free(parts.bytes);
        }
        free(whole.bytes);
    }
    struct file mixed = encode(picture, 1, 0, true);
    assert_decodes_to(mixed, picture);
    free(mixed.bytes);
    free(picture.pixels);
}

static void assert_size_within(double ratio, painter *colour, uint32_t width, uint32_t height)
{
    struct picture picture = paint(colour, width, height);
    size_t limit = ratio * size_by_libpng(picture);
    assert_in_range(check(picture), 1, limit);
}

static void sizes_are_near_those_of_libpng(void **state)
{
    (void)state;
    assert_size_within(1.25, black, 4800, 160);
    assert_size_within(1.25, black, 1920, 340);
    assert_size_within(2, flat, 1920, 340); /* 5 KB: each row restarts the run */
    assert_size_within(1.25, rings, 1920, 340);
    assert_size_within(1.001, noise, 640, 480);
}

static int start_devices(void **state)
{
    (void)state;
    const char *devices = getenv("TEST_DEVICES");
    scheduler = scheduler_start(&(struct scheduler_options){ .devices = devices ? devices : "cpu" },
                                &error);
    assert_done(scheduler);
    return 0;
}

static int stop_devices(void **state)
{
    (void)state;
    scheduler_stop(scheduler);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_picture_at_awkward_sizes),
        cmocka_unit_test(random_sizes),
        cmocka_unit_test(pictures_with_alpha),
        cmocka_unit_test(extreme_shapes),
        cmocka_unit_test(skewed_histograms),
        cmocka_unit_test(bytes_do_not_depend_on_the_grouping),
        cmocka_unit_test(sizes_are_near_those_of_libpng),
    };
    return cmocka_run_group_tests_name("png", tests, start_devices, stop_devices);
}
