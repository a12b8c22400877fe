/* See engine_text.h. */
#include "engine_text.h"

#include <check.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

char *text_format(const char *format, ...)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stream, format, arguments);
    va_end(arguments);
    fclose(stream);
    return text;
}

void text_add_cell(char **text, int column, const char *value)
{
    char *before = *text;
    *text = text_format("%s%s%s", before,
                        column    ? "|"
                        : *before ? " "
                                  : "",
                        value ? value : "NULL");
    free(before);
}

char *text_of_file(const char *path, size_t *size)
{
    char *text, block[4096];
    FILE *file = fopen(path, "rb"), *stream = open_memstream(&text, size);
    ck_assert_msg(file, "cannot read %s", path);
    while (!feof(file) && !ferror(file))
        fwrite(block, 1, fread(block, 1, sizeof block, file), stream);
    fclose(file);
    fclose(stream);
    return text;
}
