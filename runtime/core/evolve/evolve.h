/* The rules for reading what one version of a schema wrote with another. The handshake, the
 * database and `entdef diff` all ask here. `names` makes many questions quick, and may be NULL. */
#ifndef ENT_EVOLVE_H
#define ENT_EVOLVE_H

#include "names.h"

#include <entdef/entity.h>

/* What has the same name; or else, what either side's @was makes the same. NULL when nothing does.
 * No two things match the same one, and a @was on the `to` side outranks one on the other.
 * `from` is one of `from_schema`'s types, `from_layout`'s properties or `from_type`'s members. */
const ent_entity_type *ent_match_entity_type(ent_names *names, const ent_schema *from_schema,
                                             const ent_entity_type *from, const ent_schema *to);
const ent_property *ent_match_property(ent_names *names, const ent_layout *from_layout,
                                       const ent_property *from, const ent_layout *to);
const ent_member *ent_match_member(ent_names *names, const ent_type *from_type,
                                   const ent_member *from, const ent_type *to);
/* For an enum's member or a variant's arm: its match, or else that of the first along its chain of
 * fallbacks that has one. `*from` becomes the member that matched. */
const ent_member *ent_match_or_fall_back(ent_names *names, const ent_type *from_type,
                                         const ent_member **from, const ent_type *to);
/* The same as ent_match_member for the item at `index` of any list. Where nothing matches, it gives
 * `to`'s count. */
uint32_t ent_match(ent_names *names, ent_name_list from, uint32_t index, ent_name_list to);

/* What can be lost by reading a value as another type. */
enum {
    ENT_LOSS_FIELD = 1,      /* a struct's field that the reader lacks is skipped */
    ENT_LOSS_MEMBER = 2,     /* the reader lacks a member or arm */
    ENT_LOSS_RANGE = 4,      /* a number may lie outside the reader's @range */
    ENT_LOSS_FALLBACK = 8,   /* a client lacks a member or arm, and all of its fallbacks */
    ENT_LOSS_BOUND = 16,     /* the reader's bound is lower */
    ENT_LOSS_NARROWING = 32, /* the reader's type is one that would widen to the writer's */
    ENT_LOSS_TYPE = 64,      /* it is of another kind. A database refuses this one alone */
    /* A client is refused for these, and carries on with the others. */
    ENT_LOSS_REFUSED = ENT_LOSS_FALLBACK | ENT_LOSS_BOUND | ENT_LOSS_NARROWING | ENT_LOSS_TYPE,
    /* A database refuses these if a saved value suffers one. It keeps skipped fields aside. */
    ENT_LOSS_CHECKED = ENT_LOSS_MEMBER | ENT_LOSS_RANGE | ENT_LOSS_BOUND | ENT_LOSS_NARROWING
};

typedef struct ent_mismatch {
    uint32_t losses;  /* all of ENT_LOSS_* that apply; zero when every value survives */
    char path[256];   /* of the worst, inside the value, such as "[].count"; may be empty */
    char reason[128]; /* such as "i64 does not fit i32" */
    /* Where the worst is ENT_LOSS_FALLBACK: the member, its type, and the client's type. */
    const ent_member *member;
    const ent_type *owner, *reader;
} ent_mismatch;

/* Where `names` has met these types before, the path and reason hold only for ENT_LOSS_REFUSED. */
ent_mismatch ent_type_mismatch(ent_names *names, const ent_type *from, const ent_type *to);
/* The same for what a server sends to a client, which alone can have ENT_LOSS_FALLBACK. One `names`
 * must not be asked both questions about the same two types in the same order. */
ent_mismatch ent_sent_mismatch(ent_names *names, const ent_type *server, const ent_type *client);
/* Which of ENT_LOSS_CHECKED one value suffers. It needs `names`, and two types that do not have
 * ENT_LOSS_TYPE. */
ent_mismatch ent_value_mismatch(ent_names *names, const ent_type *from, const void *value,
                                const ent_type *to);

/* As ent_match_property, among the methods of the same side. */
const ent_method *ent_match_method(ent_names *names, const ent_layout *from_layout,
                                   const ent_method *from, const ent_layout *to);
/* Of the arguments, in the direction that they travel. ENT_LOSS_REFUSED refuses the client. */
ent_mismatch ent_method_mismatch(ent_names *names, const ent_method *server,
                                 const ent_method *client);

#endif
