/* Which samples go on to a higher limit. render/passes.h has the rule and its reasons.
 *
 * The image's samples are grouped in blocks of 2 by 2. In each pass a sample leaves a mark, and a
 * block's four marks then decide whether it takes part in the next. */
#pragma once

#include "kernels/fractal/iteration.h"

enum {
    MARK_CLOSED,    /* it escaped early, is inside or chaotic, or its block has stopped */
    MARK_UNDECIDED, /* these are the samples that the next pass iterates */
    MARK_LATE,      /* plus the pass, in the second half of whose limit it escaped */
};

struct marks {
    uint8_t *bytes; /* four to a block; NULL if the limit is hard */
    uint32_t pass;  /* from 0, in which every sample takes part */
    uint32_t blocks_going_on;
};

/* Where a sample's product and its mark are stored. */
struct sample_id {
    uint32_t element, mark;
};

/* For a sample outside the region, which is iterated only because its block reaches inside. */
#define NO_ELEMENT UINT32_MAX

KERNEL_FN uint32_t mark_index(uint32_t columns, uint32_t column, uint32_t row)
{
    return (row & ~1u) * columns + (column & ~1u) * 2 + (row & 1) * 2 + (column & 1);
}

KERNEL_FN bool takes_part(const struct marks *marks, uint32_t index)
{
    return marks->pass == 0 || marks->bytes[index] == MARK_UNDECIDED;
}

KERNEL_FN uint8_t mark_of(const struct marks *marks, uint64_t limit, uint64_t count, bool undecided)
{
    if (count > limit / 2)
        return MARK_LATE + marks->pass;
    return undecided ? MARK_UNDECIDED : MARK_CLOSED;
}

/* Whether the block goes on after this pass. If not, its marks are closed. */
KERNEL_FN bool judge_block(const struct marks *marks, size_t block)
{
    uint8_t *its = marks->bytes + 4 * block;
    uint32_t undecided = 0, late = 0;
    for (int i = 0; i < 4; i++) {
        undecided += its[i] == MARK_UNDECIDED;
        late += its[i] == MARK_LATE + marks->pass;
    }
    bool goes_on = undecided + late == 4;
    for (int i = 0; undecided && !goes_on && i < 4; i++)
        its[i] = MARK_CLOSED;
    return undecided && goes_on;
}
