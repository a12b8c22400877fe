/* A table for a terminal, with its columns lined up. */
#ifndef SUPPORT_COLUMNS_H
#define SUPPORT_COLUMNS_H

#include "support/arena.h"

#include <stdio.h>

#define COLUMNS_MAX 8

/* Starts as {.memory = memory, .align = "llr"}: a letter for each column, left or right. */
typedef struct columns {
    arena *memory;
    const char *align;
    VEC(const char *) cells;
} columns;

/* Keeps the cells, one for each column, which hold no control character. */
void columns_add(columns *table, const char *const *cells);
#define COLUMNS_ADD(table, ...) columns_add(table, (const char *const[]){__VA_ARGS__})

/* Each row is indented by two spaces, and none ends in one. */
void columns_print(const columns *table, FILE *out);

#endif
