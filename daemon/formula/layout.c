#include "formula/layout.h"

struct copying {
    struct expression *to;
    const struct expression *from;
    uint8_t copies[EXPRESSION_MAX_INSTRUCTIONS]; /* each one's new number plus 1, or 0 */
};

static uint8_t append(struct copying *copying, int at, struct instruction its)
{
    copying->to->code[copying->to->length++] = its;
    copying->copies[at] = (uint8_t)copying->to->length;
    return copying->copies[at] - 1;
}

/* In the order of their slots. */
static void copy_leaves(struct copying *copying, int result)
{
    struct expression *to = copying->to;
    const struct instruction *code = copying->from->code;
    bool is_needed[EXPRESSION_MAX_INSTRUCTIONS] = { false };
    is_needed[result] = true;
    for (int at = result; at >= 0; at--)
        if (is_needed[at] && code[at].operation > DO_CONSTANT)
            is_needed[code[at].a] = is_needed[code[at].b] = true;

    for (int slot = 0; slot < ALL_SLOTS; slot++) {
        for (int at = 0; at <= result; at++) {
            struct instruction its = code[at];
            its.slot = its.operation == DO_VARIABLE ? its.a : SLOT_CONSTANTS + its.a;
            if (!is_needed[at] || its.operation > DO_CONSTANT || its.slot != slot)
                continue;
            if (its.operation == DO_VARIABLE)
                to->variables |= 1u << its.a;
            else
                to->constants[its.a] = copying->from->constants[its.a];
            append(copying, at, its);
        }
    }
    to->leaves = (uint16_t)to->length;
}

/* Each comes just before its first use. */
static uint8_t copy_operations(struct copying *copying, int at)
{
    if (copying->copies[at])
        return copying->copies[at] - 1;
    struct instruction its = copying->from->code[at];
    its.a = copy_operations(copying, its.a);
    its.b = copy_operations(copying, its.b);
    if (its.operation != DO_SUBTRACT && its.b > its.a && its.b >= copying->to->leaves) {
        uint8_t later = its.b; /* as `a`, it may need no slot */
        its.b = its.a, its.a = later;
    }
    return append(copying, at, its);
}

/* A slot is free again after the last time that its value is read from it. */
static const struct instruction *assign_slots(struct expression *expression)
{
    struct instruction *code = expression->code;
    uint32_t last_use[EXPRESSION_MAX_INSTRUCTIONS] = { 0 }, free_from[SLOT_LAST] = { 0 };
    for (uint32_t at = expression->leaves; at < expression->length; at++) {
        if (code[at].a + 1u != at)
            last_use[code[at].a] = at;
        if (code[at].operation <= DO_MULTIPLY)
            last_use[code[at].b] = at;
    }
    for (uint32_t at = expression->leaves; at < expression->length; at++) {
        struct instruction *its = &code[at];
        its->a_slot = at > expression->leaves && its->a + 1u == at ? SLOT_LAST : code[its->a].slot;
        its->b_slot = code[its->b].slot;
        its->slot = SLOT_LAST;
        if (!last_use[at])
            continue;
        for (its->slot = EXPRESSION_MAX_VARIABLES; free_from[its->slot] > at;)
            if (++its->slot == SLOT_LAST)
                return its;
        free_from[its->slot] = last_use[at];
    }
    return NULL;
}

const struct instruction *expression_lay_out(struct expression *expression,
                                             const struct expression *parsed, int result)
{
    *expression = (struct expression){ 0 };
    struct copying copying = { expression, parsed };
    copy_leaves(&copying, result);
    copy_operations(&copying, result);
    return assign_slots(expression);
}
