#include "matrix/operand.h"

bool operand_allocate(struct operand *operand, struct error *error)
{
    operand->values = blob_new(operand->rows * operand_row_bytes(operand), operand->name, error);
    return operand->values;
}

void operand_release(struct operand *operand)
{
    blob_release(operand->values);
    blob_release(operand->names);
}
