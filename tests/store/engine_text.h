/* Text from the heap, for the engines. */
#ifndef ENGINE_TEXT_H
#define ENGINE_TEXT_H

#include <stddef.h>

[[gnu::format(printf, 1, 2)]] char *text_format(const char *format, ...);
/* Adds a value to a result of engine_sql, which starts as "". */
void text_add_cell(char **text, int column, const char *value);
/* A file's bytes, and a NUL. */
char *text_of_file(const char *path, size_t *size);

#endif
