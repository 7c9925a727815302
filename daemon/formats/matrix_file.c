#include "formats/matrix_file.h"

#include <string.h>

#include "formats/matrix_values.h"
#include "formats/npy.h"

const struct param matrix_reading_params[] = {
    { .name = "header",
      .type = PARAM_CHOICE,
      .offset = offsetof(struct matrix_reading, header),
      .choices = PARAM_CHOICES("auto", "on", "off"),
      .fallback = "auto",
      .help = "Whether delimited text starts with column names; auto: if that row has no number" },
    { .name = "columns",
      .type = PARAM_TEXT,
      .offset = offsetof(struct matrix_reading, columns),
      .help = "The columns of delimited text to use, by name or by number from 0, such as x,y" },
    { 0 },
};

bool matrix_file_is_f32(const struct blob *file)
{
    struct npy_array array;
    struct error ignored;
    return npy_is_file(file) && npy_parse(&array, file, &ignored) && array.kind == 'f' &&
           array.item_size == sizeof(float);
}

/* A table's header may start with a bracket too, as in "[m],[s]". */
static bool is_json(struct text text)
{
    text_skip(&text, " \t\r\n");
    if (!text_take(&text, "["))
        return text_take(&text, "{");
    text_skip(&text, " \t\r\n");
    return text_is_empty(text) || text_skip(&text, "[]{\"-0123456789") ||
           text_take(&text, "null") || text_take(&text, "NaN") || text_take(&text, "Infinity") ||
           text_take(&text, "true") || text_take(&text, "false");
}

static bool read_any(struct matrix_reader *reader, struct blob *file)
{
    if (npy_is_file(file))
        return matrix_read_npy(reader, file);

    struct text text;
    if (!text_of_file(&text, file, reader->error)) {
        error_prefix(reader->error, "expected NPY, JSON or delimited text, but ");
        return false;
    }
    return values_extend(reader, 0) &&
           (is_json(text) ? matrix_read_json : matrix_read_table)(reader, text) &&
           blob_resize(reader->matrix->values, reader->count * values_item_size(reader),
                       "the matrix", reader->error);
}

bool matrix_file_read(struct matrix_file *matrix, struct blob *file,
                      const struct matrix_reading *reading, struct task *task, struct error *error)
{
    *matrix = (struct matrix_file){ .is_integer = true };
    struct matrix_reader reader = { reading, task, error, matrix, 0 };
    if (!task_host_enter(task, error))
        return false;
    bool done = read_any(&reader, file);
    task_host_leave(task);
    if (!done) {
        blob_release(matrix->values);
        matrix->values = NULL;
        error_prefix(error, "%s: ", reading->name);
    }
    return done;
}
