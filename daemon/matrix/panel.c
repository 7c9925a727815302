#include "matrix/panel.h"

#include <assert.h>

#define PRELOADED_FROM_BYTES (64 * MIB) /* less goes to the device within one step */

static bool suits_a_mirror(const struct device *device, const struct operand *operand,
                           uint64_t rows)
{
    return device->host_memory || ((rows == operand->rows || operand->stored) &&
                                   operand->values->size <= device->info.memory_bytes / 2);
}

bool panel_open(struct panel *panel, struct piece *piece, const struct operand *operand,
                uint64_t rows)
{
    if (panel->operand || piece_failed(piece))
        return !piece_failed(piece);
    if (suits_a_mirror(piece->device, operand, rows)) {
        if (operand->values->size >= PRELOADED_FROM_BYTES &&
            !piece_preload(piece, &operand->values, 1) && !piece_failed(piece))
            return false;
        panel->data = (char *)piece_mirror(piece, operand->values);
        if (piece->error.status == STATUS_BUSY) /* other work, or another program, has the room */
            piece->error.status = STATUS_OK;
    }
    panel->operand = operand;
    if (panel->data) {
        panel->held = (struct window){ .rows = operand->rows, .columns = operand->columns };
    } else {
        panel->capacity = MIN(rows * operand_row_bytes(operand), PARTITION_PIECE_BYTES);
        panel->data = piece_scratch(piece, panel->capacity);
    }
    return !piece_failed(piece);
}

uint64_t panel_most_lines(const struct panel *panel, uint64_t length)
{
    return panel->capacity ? panel->capacity / (length * real_size(panel->operand->f64))
                           : UINT64_MAX;
}

static bool contains(struct window outer, struct window inner)
{
    return inner.top >= outer.top && inner.top + inner.rows <= outer.top + outer.rows &&
           inner.left >= outer.left && inner.left + inner.columns <= outer.left + outer.columns;
}

/* Whole rows, if they fit, take one copy and may serve the next views too. */
static void load(struct panel *panel, struct piece *piece, struct window window)
{
    const struct operand *operand = panel->operand;
    size_t size = real_size(operand->f64), row_bytes = operand_row_bytes(operand);
    const char *from = (const char *)operand->values->data + window.top * row_bytes;
    if (window.rows * row_bytes <= panel->capacity) {
        panel->held = (struct window){ window.top, window.rows, 0, operand->columns };
        piece_copy(piece, panel->data, from, window.rows * row_bytes);
        return;
    }
    size_t width = window.columns * size;
    assert(window.rows * width <= panel->capacity);
    panel->held = window;
    for (uint64_t row = 0; row < window.rows; row++)
        piece_copy(piece, panel->data + row * width, from + row * row_bytes + window.left * size,
                   width);
}

const void *panel_view(struct panel *panel, struct piece *piece, struct window window)
{
    if (piece_failed(piece))
        return NULL;
    if (!contains(panel->held, window))
        load(panel, piece, window);
    struct window held = panel->held;
    uint64_t offset = (window.top - held.top) * held.columns + window.left - held.left;
    return panel->data + offset * real_size(panel->operand->f64);
}
