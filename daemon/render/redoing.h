/* The samples of a typed formula that lose their precision are iterated again on the host. */
#pragma once

#include "render/picture.h"
#include "typed/typed.h"

/* For a drawing. It starts zeroed. */
struct redoing {
    struct typed_redo redo;
    void *numbers, *products; /* in mapped buffers */
    double weight; /* unless 0, lost samples are only counted, and each stands for so many */
};

/* `tables` are the plan's inputs for the scene's reference. */
void redoing_begin(struct redoing *, struct piece *, struct escape_args *,
                   struct blob *const *tables);

/* Once the launch has finished, this does its lost samples again for a time slice. It is true while
 * the piece must wait for that, or if it has failed because there are too many. */
bool redoing_goes_on(struct redoing *, struct piece *, const struct escape_args *,
                     struct blob *const *tables);
