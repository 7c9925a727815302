#include "render/redoing.h"

#include "base/clock.h"

void redoing_begin(struct redoing *redoing, struct piece *piece, struct escape_args *args,
                   struct blob *const *tables)
{
    struct scene *scene = &args->scene;
    struct variant variant = scene->iteration.variant;
    if (variant.formula != FORMULA_TYPED || variant.method != METHOD_PERTURBATION ||
        scene->product == PRODUCT_PROBE) /* a few wrong counts do not mislead that */
        return;
    redoing->numbers = piece_mapped_buffer(piece, typed_redo_bytes(tables[TYPED_HUBS]->data));
    redoing->products = piece_mapped_buffer(piece, MOST_LOST_SAMPLES * sizeof(struct raw_sample));
    scene->lost = piece_mapped_buffer(piece, sizeof *scene->lost);
    if (scene->lost)
        scene->lost->count = 0;
}

/* Names the operation that most of them blame. */
static void refuse(const struct lost_samples *lost, const struct typed_formula *formula,
                   struct error *error)
{
    uint32_t votes[EXPRESSION_MAX_INSTRUCTIONS + 1] = { 0 }, cause = 0;
    for (size_t i = 0; i < MOST_LOST_SAMPLES; i++)
        if (++votes[lost->list[i].cause] > votes[cause])
            cause = lost->list[i].cause;
    const struct expression *step = &formula->program.step;
    const struct instruction *its = &step->code[(cause ? cause : step->length) - 1];
    const char *token = formula->text + its->column - 1;
    bool has_cut =
        its->operation == DO_LOG || its->operation == DO_LOG_BASE || its->operation == DO_SQRT;
    error_set(error, STATUS_LIMIT,
              "this view cannot be drawn rightly: over %d samples lose their precision %s '%.*s', "
              "in column %d of the formula; move the centre a little, or zoom out",
              MOST_LOST_SAMPLES,
              !cause    ? "to rounding in"
              : has_cut ? "at the branch cut of"
                        : "at a singular point of",
              expression_token_length(token), token, its->column);
}

bool redoing_goes_on(struct redoing *redoing, struct piece *piece, const struct escape_args *args,
                     struct blob *const *tables)
{
    struct lost_samples *lost = args->scene.lost;
    if (!lost || !lost->count)
        return false;
    const struct typed_formula *formula = tables[TYPED_PROGRAM]->data;
    if (lost->count > MOST_LOST_SAMPLES) {
        refuse(lost, formula, &piece->error);
        return true;
    }
    struct typed_redo *redo = &redoing->redo;
    if (!args->progress->finished)
        return false;
    if (redo->done == lost->count) {
        lost->count = redo->done = 0;
        return false;
    }
    size_t bytes = typed_element_bytes(args->scene.product);
    double deadline = clock_now() + PIECE_SLICE_SECONDS;
    do {
        char *to = (char *)args->pixels + lost->list[redo->done].element * bytes;
        char *product = (char *)redoing->products + redo->done * bytes;
        if (typed_redo_next(redo, redoing->numbers, formula, tables[TYPED_HUBS]->data, args,
                            deadline, product))
            piece_copy(piece, to, product, bytes);
    } while (redo->done < lost->count && clock_now() < deadline);
    return true;
}
