#include "formats/matrix/matrix_file.h"

#include "formats/matrix/matrix_values.h"
#include "formats/matrix/npy.h"
#include "formats/unpack.h"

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

static bool check_kind(const struct blob *file, struct error *error)
{
    static const struct {
        const char *magic, *kind;
    } others[] = {
        { "PAR1\x15", "Parquet" },
        { "ARROW1", "Arrow or Feather" },
        { "\x89HDF", "HDF5" },
        { "\xd0\xcf\x11\xe0", "an Excel workbook" },
        { "\x80\x04\x95", "a Python pickle" },
        { "\x80\x05\x95", "a Python pickle" },
        { "MATLAB 5.0 MAT", "MATLAB's" },
        { "%%MatrixMarket", "in the Matrix Market format" },
        { "RDX3\n", "R's own" },
        { "BZh91AY", "compressed with bzip2" },
        { "\3757zXZ", "compressed with xz" },
        { "\x28\xb5\x2f\xfd", "compressed with zstd" },
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_take(&(struct text){ file->data, text_of_blob(file).end }, others[i].magic))
            return fail(error, STATUS_INVALID,
                        "the file is %s; save it as NPY, JSON or delimited text, which may be in "
                        "gzip or zip",
                        others[i].kind);
    return true;
}

static bool read_text(struct matrix_reader *reader, const struct blob *file)
{
    struct text text;
    if (!text_of_file(&text, file, reader->error))
        return refuse(reader, "expected NPY, JSON or delimited text, but the file is binary, or in "
                              "UTF-16 or the like; say which with `encoding`, as in utf-16");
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
    struct blob *text = NULL;
    bool done = npy_is_file(file)
                    ? matrix_read_npy(&reader, file)
                    : check_kind(file, error) &&
                          (text = unpack_text(file, reading->encoding, task, error)) &&
                          read_text(&reader, text);
    blob_release(text);
    if (!done) {
        blob_release(matrix->values);
        blob_release(matrix->names);
    }
    return done;
}
