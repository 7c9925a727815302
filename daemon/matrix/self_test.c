/* 2 * 1 + 2, many times over. Every command waits for this, and touching fresh memory is most of
 * its cost, so it makes do with two arrays. */
#include "kernels/matrix/linear.h"
#include "matrix/matrix.h"

#define COUNT (1 << 20)
#define BYTES (COUNT * sizeof(float))

static float *queue_sums(struct piece *piece)
{
    float *host = piece_mapped_buffer(piece, BYTES);
    if (!host)
        return NULL;
    for (int i = 0; i < COUNT; i++)
        host[i] = 1;
    const void *ones = piece_stage(piece, host, BYTES);
    void *sums = piece_scratch(piece, BYTES);
    struct saxpy_args to_twos = { 1, ones, ones, sums, COUNT };
    struct saxpy_args to_fours = { 2, ones, sums, sums, COUNT };
    piece_launch(piece, saxpy, &to_twos);
    piece_launch(piece, saxpy, &to_fours);
    piece_copy(piece, host, sums, BYTES);
    return host;
}

static enum step test_saxpy(struct piece *piece)
{
    float **sums = piece->state;
    if (!*sums) {
        *sums = queue_sums(piece);
        return STEP_AGAIN;
    }
    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += (*sums)[i] != 4;
    if (wrong)
        error_set(&piece->error, STATUS_DEVICE, "its self test, saxpy, got %d of %d values wrong",
                  wrong, COUNT);
    return STEP_DONE;
}

bool saxpy_self_test(struct task *task, int device, struct error *error)
{
    struct plan plan = { .units = 1, .step = test_saxpy, .state_size = sizeof(float *) };
    struct output output;
    if (!run_on_device(task, device, &plan, &output, error))
        return false;
    blob_release(output.bytes);
    return true;
}
