/* Reads and checks UTF-8. */
#ifndef ENT_UTF8_H
#define ENT_UTF8_H

#include <entdef/base.h>

#define ENT_UTF8_INVALID UINT32_MAX

/* Reads one character of `size` > 0 bytes, and returns how many it takes. A byte that starts no
 * valid sequence takes one, and gives ENT_UTF8_INVALID. */
size_t ent_utf8_decode(const void *text, size_t size, uint32_t *code);

/* The size of the longest start of the text that has whole characters and at most `most` bytes. */
size_t ent_utf8_prefix(const char *text, size_t size, size_t most);

/* Whether it is UTF-8 with no NUL, as every str must be. */
bool ent_text_is_valid(const void *text, size_t size);

#endif
