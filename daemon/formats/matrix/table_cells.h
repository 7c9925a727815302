/* Splits delimited text into cells, passing over comments and empty rows. */
#pragma once

#include "formats/matrix/matrix_file.h"
#include "formats/text.h"

enum cell_kind { CELL_EMPTY, CELL_MISSING, CELL_NUMBER, CELL_BOOLEAN, CELL_WORD };

struct table_cell {
    char *text;          /* lasts only for the call; a number's decimal comma has become a point */
    size_t line, column; /* of the row's start, from 1; and from 0 */
    enum cell_kind kind;
    enum notation notation;
    bool had_comma;
    bool row_starts_quoted;
};

struct table_walk {
    char separator; /* a space stands for any run of them */
    enum automatic comments;
    size_t max_rows;
    bool (*on_cell)(void *context, const struct table_cell *);
    bool (*on_row)(void *context, size_t line, size_t cells);
    /* With comments=auto, for a line that starts with # and no blank, and so may be a row. */
    void (*on_doubtful_comment)(void *context, size_t line, size_t cells);
    void *context;
};

/* The one that Excel's `sep=` line names, which is then emptied. Else tab, semicolon, comma, space
 * or bar: whichever most of the first lines use. */
char table_separator(struct text *, enum automatic comments);

/* The task is at host work. A callback that fails sets `error` itself. */
bool table_walk(const struct table_walk *, struct text, struct task *, struct error *);
