/* Prints the milliseconds and bytes that libpng's defaults take for the PNG on standard input. */
#include <png.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/clock.h"

int main(void)
{
    png_image image = { .version = PNG_IMAGE_VERSION };
    if (!png_image_begin_read_from_stdio(&image, stdin))
        return EXIT_FAILURE;
    image.format = PNG_FORMAT_RGB;
    png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *pixels = malloc(PNG_IMAGE_SIZE(image)), *file = malloc(bytes);
    bool done = png_image_finish_read(&image, NULL, pixels, 0, NULL);
    double start = clock_now();
    done = done && png_image_write_to_memory(&image, file, &bytes, 0, pixels, 0, NULL);
    printf("%f %zu\n", (clock_now() - start) * 1e3, bytes);
    free(pixels);
    free(file);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
