/* The numbers of the wire format, which runtime/core/protocol/README.md specifies. */
#ifndef ENT_PROTOCOL_H
#define ENT_PROTOCOL_H

#include <entdef/packet.h>

#include "base/wire.h"

/* The first byte of a packet. */
enum {
    ENT_MESSAGE_BUNDLE = 1,
    ENT_MESSAGE_NUMBERED_BUNDLE = 2,
    ENT_MESSAGE_FIRST_FRAGMENT = 3,
    ENT_MESSAGE_FRAGMENT = 4,
    ENT_MESSAGE_WELCOME = 5,
    ENT_MESSAGE_SCHEMA = 6,
    ENT_MESSAGE_NEW_VIEW = 7,
    ENT_MESSAGE_VIEW_COMPLETE = 8,
    ENT_MESSAGE_REPLIES = 9,
    /* From the client. */
    ENT_MESSAGE_HELLO = 16,
    ENT_MESSAGE_ACK = 17,
    ENT_MESSAGE_ASSEMBLED = 18,
    ENT_MESSAGE_REFUSAL = 19,
    ENT_MESSAGE_CALL_ACK = 20, /* "heard", in that page and in a dump */
    ENT_MESSAGE_NEW_VIEW_ACK = 21,
    ENT_MESSAGE_TICK_ECHO = 22,
    ENT_MESSAGE_LOGIN = 23, /* for a host, and never for a witness */
    /* From either. */
    ENT_MESSAGE_CALLS = 32,
    ENT_MESSAGE_NUMBERED_CALLS = 33,
    ENT_MESSAGE_FIRST_CALL_FRAGMENT = 34,
    ENT_MESSAGE_CALL_FRAGMENT = 35
};

/* The flags of a welcome. */
enum {
    ENT_WELCOME_UNRELIABLE = 1,
    ENT_WELCOME_SCHEMA_FOLLOWS = 2,
    ENT_WELCOME_GREET_AGAIN = 4 /* alone: no hello has come, and the real welcome is to follow */
};

/* A record starts with an entity's alias, or with the escape and a varint, which is one of these.
 */
enum {
    ENT_RECORD_ESCAPE = 255,
    ENT_RECORD_END = 0,
    ENT_RECORD_ENTER = 1,
    ENT_RECORD_ENTER_OWNED = 2,
    ENT_RECORD_LEAVE = 3,
    ENT_RECORD_TENTATIVE = 4,
    ENT_RECORD_MOVES = 5,
    ENT_RECORD_WIDE_ALIAS = 8 /* and above: an update for alias 255 and above */
};

/* A record of moves starts with a varint of these. */
enum {
    ENT_MOVES_LAG = 3,
    ENT_MOVES_SPARSE = 4, /* a byte says which bytes of the bitmap are there */
    ENT_MOVES_PAGE_SHIFT = 3,
    ENT_MOVES_PAGE_ALIASES = 64
};

/* The first byte of an update. */
enum {
    ENT_POSITION_ABSENT = 0,
    ENT_POSITION_WHOLE = 1,
    ENT_POSITION_NEAR_FLAT = 2, /* the low byte of each horizontal coordinate's steps */
    ENT_POSITION_NEAR = 3,      /* and of a vec3's height */
    ENT_UPDATE_POSITION = 3,
    ENT_UPDATE_VOLATILE_SHIFT = 2, /* two bits */
    ENT_UPDATE_LEVEL = 16,
    ENT_UPDATE_COUNT_SHIFT = 5,
    ENT_UPDATE_COUNT_FOLLOWS = 6,
    ENT_UPDATE_BITMAP = 7
};

/* The level byte of an update has the level in its low four bits. The others are a bit for each
 * group of the entity's fields that the client is in; or for an owned entity, this. */
enum {
    ENT_LEVEL_BITS = 15,
    ENT_LEVEL_GROUPS_SHIFT = 4,
    ENT_LEVEL_NOT_MAIN = 16,       /* the client looks from another */
    ENT_LEVEL_SPACE_FOLLOWS = 0xff /* in its place: a varint space, and then the real one */
};

enum {
    ENT_WINDOW = 1024, /* numbered bundles that may await an acknowledgement */
    ENT_DEFAULT_PACKET_BYTES = 1200,
    ENT_CALLS_OVERHEAD = 4, /* of a packet of calls, at most: its kind, number and end mark */
    ENT_CALLS_END = 0,
    ENT_MAX_TICK_BYTES = 6, /* as a varint */
    ENT_NEAR_STEPS = 127,
    ENT_MAX_ALIAS = 65534,
    ENT_HEADER_FIELDS = 3
};

#define ENT_MAX_TICK (((uint64_t)1 << 7 * ENT_MAX_TICK_BYTES) - 1)

/* The aliasIDs that an update's first byte speaks for: the position, and the first two other
 * volatile properties. ENT_NO_ALIAS where there is none. */
typedef struct ent_header_aliases {
    uint16_t aliases[ENT_HEADER_FIELDS];
} ent_header_aliases;

static inline ent_header_aliases ent_header_aliases_of(const ent_layout *layout)
{
    ent_header_aliases header = {{ENT_NO_ALIAS, ENT_NO_ALIAS, ENT_NO_ALIAS}};
    for (uint32_t bit = 0, next = 1; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        if (property->alias == ENT_NO_ALIAS)
            continue;
        if (property->flags & ENT_PROPERTY_POSITION)
            header.aliases[0] = property->alias;
        else if (property->flags & ENT_PROPERTY_VOLATILE && next < ENT_HEADER_FIELDS)
            header.aliases[next++] = property->alias;
    }
    return header;
}

#endif
