#include "reference/archive.h"

#include <errno.h>
#include <string.h>

#include "base/chunked.h"

static void check(struct archive *archive, bool moved)
{
    archive->failed = !moved;
    if (!moved)
        error_set(&archive->error, STATUS_BUSY, "cannot %s an orbit in cache-dir: %s",
                  archive->is_reading ? "read" : "write", strerror(errno));
}

void archive_bytes(struct archive *archive, void *bytes, size_t size)
{
    if (!archive->failed)
        check(archive, size == (archive->is_reading ? fread(bytes, 1, size, archive->file)
                                                    : fwrite(bytes, 1, size, archive->file)));
}

void archive_integer(struct archive *archive, mpz_t integer)
{
    if (!archive->failed)
        check(archive, archive->is_reading ? mpz_inp_raw(integer, archive->file)
                                           : mpz_out_raw(archive->file, integer));
}

static void archive_real(struct archive *archive, mpfr_t real)
{
    if (!archive->failed)
        check(archive, 0 == (archive->is_reading ? mpfr_fpif_import(real, archive->file)
                                                 : mpfr_fpif_export(archive->file, real)));
}

void archive_point(struct archive *archive, struct point *point)
{
    archive_real(archive, point->re);
    archive_real(archive, point->im);
}

void archive_items(struct archive *archive, struct blob *array, size_t item_bytes, size_t first,
                   size_t end)
{
    archive->failed = archive->failed || !chunked_grow(array, end * item_bytes,
                                                       "the reference orbit", &archive->error);
    archive_bytes(archive, (char *)array->data + first * item_bytes, (end - first) * item_bytes);
}
