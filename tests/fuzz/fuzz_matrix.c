/* NPY, JSON and delimited text, plain or packed. Whatever is read must survive being written and
 * read again. */
#include <math.h>

#include "formats/matrix/matrix_file.h"
#include "formats/matrix/matrix_text.h"
#include "formats/unpack.h"
#include "tests/fuzz/fuzz.h"

static double value_at(const struct matrix_file *matrix, bool is_f64, size_t i)
{
    return is_f64 ? ((double *)matrix->values->data)[i] : ((float *)matrix->values->data)[i];
}

static void assert_round_trip(const struct matrix_file *matrix, bool is_f64,
                              enum text_syntax syntax, struct task *task)
{
    struct error error;
    size_t count = matrix->rows * matrix->columns;
    struct matrix_text array = { syntax, is_f64 ? TEXT_F64 : TEXT_F32, 2, matrix->rows,
                                 matrix->columns };
    struct blob *text = matrix_text_write(&array, matrix->values->data, 0, count, &error);
    struct matrix_reading reading = { .to_f64 = is_f64, .header = SETTING_OFF, .prefix = "" };
    struct matrix_file again;
    bool was_read = text && matrix_file_read(&again, text, &reading, task, &error);
    assert(was_read && again.rows == matrix->rows && again.columns == matrix->columns);
    for (size_t i = 0; i < count; i++) {
        double before = value_at(matrix, is_f64, i), after = value_at(&again, is_f64, i);
        assert(isnan(before) ? isnan(after) : before == after && signbit(before) == signbit(after));
    }
    blob_release(again.values);
    blob_release(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The size picks the options, so that an input is simply a file. */
    static const char *const columns[] = { NULL, NULL, NULL, "1,0", "x", "1-", "0-1" };
    struct matrix_reading reading = { .refuses_empty_columns = size % 13 == 0,
                                      .prefix = "",
                                      .comments = size % 5 % 3,
                                      .empty_rows = size % 17 % 3,
                                      .decimal = size % 19 % 3,
                                      .missing = "NA,#N/A,-9",
                                      .quote = size % 23 ? NULL : "off",
                                      .encoding = size % 11 ? "utf-8" : "utf-16",
                                      .to_f64 = size % 2,
                                      .header = size % 3,
                                      .columns = columns[size % COUNT_OF(columns)],
                                      .from_a_form = size % 7 == 0 };
    struct blob *file = fuzz_blob(data, size);
    struct task task;
    struct matrix_file matrix;
    struct error error = { 0 };
    task_init(&task, NULL, PRIORITY_INTERACTIVE, 0);
    struct blob *content = unpack_compressed(file, MIB, &task, &error);
    if (content && matrix_file_read(&matrix, content, &reading, &task, &error)) {
        size_t count = matrix.rows * matrix.columns;
        assert(matrix.values->size == count * (reading.to_f64 ? sizeof(double) : sizeof(float)));
        if (count) {
            assert_round_trip(&matrix, reading.to_f64, TEXT_CSV, &task);
            assert_round_trip(&matrix, reading.to_f64, TEXT_JSON, &task);
        }
        blob_release(matrix.values);
        blob_release(matrix.names);
    } else {
        assert_refusal(&error);
    }
    blob_release(content);
    blob_release(file);
    return 0;
}
