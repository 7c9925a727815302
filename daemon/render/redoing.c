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

#define REFUSAL "this view cannot be drawn rightly: over %d samples lose their precision "
#define ADVICE "; move the centre a little, or zoom out"

/* Names the operation that most of them blame. None blames one of `start`, so a cut there is taken
 * for the cause of what has no other. */
static void refuse(const struct lost_samples *lost, const struct typed_formula *formula,
                   struct error *error)
{
    uint32_t votes[EXPRESSION_MAX_INSTRUCTIONS + 1] = { 0 }, cause = 0;
    for (size_t i = 0; i < MIN(lost->count, MOST_LOST_SAMPLES); i++)
        if (++votes[lost->list[i].cause] > votes[cause])
            cause = lost->list[i].cause;
    const struct expression *step = &formula->program.steps[0];
    const struct instruction *in_start =
        cause ? NULL : expression_first_cut(&formula->program.start);
    if (!in_start && formula->program.hybrid.count) { /* opcodes have no cut and no pole */
        error_set(error, STATUS_LIMIT, REFUSAL "to rounding" ADVICE, MOST_LOST_SAMPLES);
        return;
    }
    const struct instruction *its =
        in_start ? in_start : &step->code[(cause ? cause : step->length) - 1];
    const char *token = (in_start ? formula->start : formula->text) + its->column - 1;
    error_set(
        error, STATUS_LIMIT, REFUSAL "%s '%.*s', in column %d of %s" ADVICE, MOST_LOST_SAMPLES,
        !cause && !in_start        ? "to rounding in"
        : instruction_has_cut(its) ? "at the branch cut of"
                                   : "at a singular point of",
        expression_token_length(token), token, its->column, in_start ? "start" : "the formula");
}

bool redoing_goes_on(struct redoing *redoing, struct piece *piece, const struct escape_args *args,
                     struct blob *const *tables)
{
    struct lost_samples *lost = args->scene.lost;
    if (!lost || !lost->count)
        return false;
    const struct typed_formula *formula = tables[TYPED_PROGRAM]->data;
    if (lost->count * fmax(redoing->weight, 1) > MOST_LOST_SAMPLES) {
        refuse(lost, formula, &piece->error);
        return true;
    }
    struct typed_redo *redo = &redoing->redo;
    if (!args->progress->finished || redoing->weight)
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
