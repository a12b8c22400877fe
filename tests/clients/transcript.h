/* What a replica holds and hears, as lines of text that a client in any language can print too.
 *
 * A name is in lower case with no underscore, since each language spells names its own way. A
 * number is the bits of a double, unless it is an integer of 64 bits. Text is in hex. */
#ifndef TRANSCRIPT_H
#define TRANSCRIPT_H

#include <entdef/entdef.h>

#include <stdio.h>

enum {
    MOST_ARGUMENTS = 16
};

typedef struct transcript {
    FILE *out;
    ent_replica *replica;
} transcript;

/* Its replica answers each call to `offer_x` by calling `echo_x`. */
void transcript_start(transcript *self, const ent_schema *schema);
/* Prints all that the replica holds, and the clock at that time. */
void transcript_dump(const transcript *self, double seconds);
/* Fills `pointers` as a call takes them, from a struct of arguments or NULL. */
void transcript_point(const ent_type *type, const void *arguments, const void **pointers,
                      ent_bytes *views);
void transcript_hex(FILE *out, const void *bytes, size_t size);

#endif
