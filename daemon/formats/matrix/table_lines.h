/* Reads delimited text a line at a time, as cells. A quoted cell may make a line of several. */
#pragma once

#include <csv.h>

#include "formats/matrix/table_cell.h"

struct table_lines {
    struct matrix_reader *reader;
    char separator; /* a space stands for any run of them */
    struct table_place {
        struct text rest;
        size_t taken, joined; /* lines so far, and those of them that continue a quoted cell */
    } place, start;           /* set `place` to `start` to read them again */
    bool failed;
    bool saw_comment; /* with comments=auto; the caller may clear it */

    /* The latest line. */
    enum { LINE_OF_CELLS, LINE_EMPTY, LINE_COMMENT } kind; /* an empty one may have separators */
    size_t number, count, size;                            /* the last two of its cells */
    bool starts_quoted;

    /* Private. */
    struct blob *cells;
    size_t bytes_this_turn;
    char quote;
    bool is_open;
    struct csv_parser csv;
};

/* Each has a terminator, and there is one before the first. An empty line has only their count. */
#define table_lines_cells(lines) ((const char *)(lines)->cells->data + 1)

#define EACH_CELL(lines, text, column)                                  \
    for (const char *(text) = ((column) = 0, table_lines_cells(lines)); \
         (column) < (lines)->count && table_lines_turn(lines, 1);       \
         (column)++, (text) += strlen(text) + 1)

/* Settles the separator and passes over `skip`. Close it even after a failure. */
bool table_lines_open(struct table_lines *, struct text, struct matrix_reader *);
void table_lines_close(struct table_lines *);

/* False at the end, and after a failure. */
bool table_lines_next(struct table_lines *);

/* Counts some work, and lets other tasks have their turn. False after a failure. */
bool table_lines_turn(struct table_lines *, size_t bytes);
