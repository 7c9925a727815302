/* The GPU's orbit, one line at a time. It is far slower than the host's own engines, and is here so
 * that the arithmetic can be tested on any machine. */
#include "kernels/orbit/fft_orbit.h"

#include <string.h>

#include "kernels/cpu/cpu.h"

static void transform(struct fft_complex *line, int length, const struct fft_twiddles *twiddles)
{
    struct fft_lane lanes[FFT_LONGEST_LINE / 4];
    struct fft_complex buffer[FFT_LONGEST_LINE * 9 / 8];
    memset(buffer, 0, fft_slot(length) * sizeof *buffer);
    int count = length / 4, span = fft_first_span(length);
    for (int t = 0; t < count; t++) {
        for (int j = 0; j < 4; j++)
            lanes[t].v[j] = line[t + j * count];
        if (span == 2) {
            fft_pairs(buffer, &lanes[t], t, length);
        } else {
            fft_butterfly(&lanes[t]);
            fft_scatter(buffer, &lanes[t], t, 1);
        }
    }
    for (span = span == 2 ? 2 : 4; span <= count; span *= 4) {
        for (int t = 0; t < count; t++)
            fft_pass(&lanes[t], buffer, twiddles, t, span, length);
        for (int t = 0; t < count; t++)
            fft_scatter(buffer, &lanes[t], t, span);
    }
    for (int i = 0; i < length; i++)
        line[i] = buffer[fft_slot(i)];
}

static void transform_column(const struct fft_matrix *matrix, const struct fft_digit *z, int column)
{
    struct fft_complex line[FFT_LONGEST_LINE] = { 0 };
    for (int row = 0; row < matrix->rows / 2; row++) {
        struct fft_digit digit = z[row * matrix->columns + column];
        line[row] = fft_of(digit.part[0], digit.part[1]);
    }
    transform(line, matrix->rows, matrix->twiddles);
    for (int row = 0; row < matrix->rows; row++)
        matrix->by_row[row * matrix->columns + column] = line[row];
}

static void square_row(const struct fft_matrix *matrix, int row)
{
    int columns = matrix->columns;
    struct fft_complex *line = matrix->by_row + row * columns;
    const struct fft_complex *roots = matrix->roots + row * columns;
    for (int i = 0; i < columns; i++)
        line[i] = fft_multiply(line[i], roots[i]);
    transform(line, columns, matrix->twiddles);
    for (int i = 0; i < columns; i++)
        line[i] = fft_square(line[i]);
    transform(line, columns, matrix->twiddles);
    for (int i = 0; i < columns; i++)
        matrix->by_column[i * matrix->rows + row] = fft_multiply(line[i], roots[i]);
}

static bool carry(const struct fft_orbit_args *args, const struct fft_matrix *matrix,
                  struct fft_digit *z)
{
    bool sound = true;
    for (int place = 0; sound && place < args->digits; place++) {
        struct fft_complex digit = { 0, 0 };
        for (int part = 0; part < FFT_PARTS; part++) {
            int row = (place + part) / matrix->columns, column = (place + part) % matrix->columns;
            digit = fft_add(digit, fft_part(matrix->by_column[column * matrix->rows + row],
                                            0.5 / args->digits, fft_addend(args, place + part),
                                            part, place, &sound));
        }
        if (sound)
            z[place] = (struct fft_digit){ { (int32_t)digit.x, (int32_t)digit.y } };
    }
    return sound;
}

static bool take_step(const struct fft_orbit_args *args, const struct fft_matrix *matrix, int step)
{
    for (int column = 0; column < matrix->columns; column++)
        transform_column(matrix, fft_history(matrix, step), column);
    for (int row = 0; row < matrix->rows; row++)
        square_row(matrix, row);
    for (int column = 0; column < matrix->columns; column++)
        transform(matrix->by_column + column * matrix->rows, matrix->rows, matrix->twiddles);
    struct fft_digit *z = fft_history(matrix, step + 1);
    if (!carry(args, matrix, z))
        return false;
    for (int axis = 0; axis < 2; axis++) {
        int place = 0;
        while (place < args->digits - 1 && !fft_is_significant(z, axis, place))
            place++;
        args->coordinates[2 * step + axis] = fft_coordinate_at(z, args->digits, axis, place);
    }
    return true;
}

int cpu_fft_orbit(void *pool, const struct fft_orbit_args *args)
{
    (void)pool;
    struct fft_matrix matrix = fft_matrix_of(args);
    for (int i = 0; i < 2 * args->digits; i++)
        fft_set_roots(&matrix, i);
    size_t bytes = args->digits * sizeof *args->z;
    memcpy(fft_history(&matrix, 0), args->z, bytes);
    int step = 0;
    double gain = 0;
    while (step < args->steps && take_step(args, &matrix, step))
        if (fft_must_stop(args, &args->coordinates[2 * step++], &gain))
            break;
    *args->steps_done = step;
    memcpy(args->last_z, fft_history(&matrix, step), bytes);
    return 0;
}
