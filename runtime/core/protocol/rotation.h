/* A quantized rotation as its three smallest parts. The largest follows from those to within a few
 * steps, which are sent too, so a client gets just what it would from all four. */
#ifndef ENT_ROTATION_H
#define ENT_ROTATION_H

#include "base/wire.h"
#include "value/quantize.h"

enum {
    ENT_ROTATION_ESCAPE = 7 /* a byte that says that all four parts follow */
};

typedef struct ent_rotation_form {
    int64_t unit2;      /* the square of the steps in one */
    uint32_t part_bits; /* for each of the three */
    uint32_t size;      /* in bytes; zero if the type has no such form */
} ent_rotation_form;

ent_rotation_form ent_rotation_form_of(const ent_type *type);
/* False if it is too far from being of unit length. */
bool ent_rotation_pack(const ent_rotation_form *form, double step, const float *parts,
                       uint64_t *word);
/* False if no rotation has those bits. */
bool ent_rotation_unpack(const ent_rotation_form *form, const ent_quantizer *steps, uint64_t word,
                         float *parts);

#endif
