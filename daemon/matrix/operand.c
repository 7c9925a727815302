#include "matrix/operand.h"

#include <sys/mman.h>

#define HUGE_PAGE_BYTES (2 * MIB)

bool operand_allocate(struct operand *operand, struct error *error)
{
    struct blob *values =
        blob_new(operand->rows * operand_row_bytes(operand), operand->name, error);
    /* Faulting small pages in takes longer than filling them. */
    if (values && values->size >= 2 * HUGE_PAGE_BYTES) {
        size_t skipped = -(uintptr_t)values->data % HUGE_PAGE_BYTES;
        madvise((char *)values->data + skipped, values->size - skipped, MADV_HUGEPAGE);
    }
    operand->values = values;
    return values;
}

void operand_release(struct operand *operand)
{
    blob_release(operand->values);
    blob_release(operand->names);
}
