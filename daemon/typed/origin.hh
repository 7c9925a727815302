/* TYPED_HUBS ends with the anchor and c in full precision, for samples that are done again. */
#pragma once

#include "typed/exact.hh"
#include "typed/typed.h"

struct origin {
    exact anchor, c;

    explicit origin(const struct typed_place &place)
        : anchor{ { place.bits, place.re }, { place.bits, place.im } }, c(anchor)
    {
        if (place.julia_re)
            c = { { place.bits, place.julia_re }, { place.bits, place.julia_im } };
    }

    explicit origin(const void *hubs)
    {
        const char *from = (const char *)hubs + sizeof(typed_hubs);
        for (precise *number : { &anchor.x, &anchor.y, &c.x, &c.y })
            *number = precise::load(&from);
    }

    size_t table_bytes() const
    {
        return sizeof(typed_hubs) + 4 * precise::flat_bytes(c.x.bits());
    }

    void store(void *hubs) const
    {
        char *to = (char *)hubs + sizeof(typed_hubs);
        for (const precise *number : { &anchor.x, &anchor.y, &c.x, &c.y })
            number->store(&to);
    }
};
