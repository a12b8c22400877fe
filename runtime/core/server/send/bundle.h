/* Bundles, and the heads of the records in them. */
#ifndef ENT_BUNDLE_H
#define ENT_BUNDLE_H

#include "server/entity/delta.h"

enum {
    ENT_MAX_ALIAS_BYTES = 4,
    ENT_MAX_RECORD_HEAD_BYTES = 8
};

/* These write at `at`, may scribble on the 16 bytes from there, and return the next place. */

/* The head of an update. */
ENT_INLINE uint8_t *ent_put_alias(uint8_t *at, uint32_t alias)
{
    if (alias < ENT_RECORD_ESCAPE) {
        *at = (uint8_t)alias;
        return at + 1;
    }
    *at = ENT_RECORD_ESCAPE;
    return ent_put_varint(at + 1, alias - ENT_RECORD_ESCAPE + ENT_RECORD_WIDE_ALIAS);
}

/* The same with no branch, for aliases that come in no order. */
ENT_INLINE uint8_t *ent_put_any_alias(uint8_t *at, uint32_t alias)
{
    size_t size =
        (size_t)(ent_put_alias(at, alias < ENT_RECORD_ESCAPE ? ENT_RECORD_ESCAPE : alias) - at);
    *at = (uint8_t)(alias < ENT_RECORD_ESCAPE ? alias : ENT_RECORD_ESCAPE);
    return at + 1 + ((size - 1) & (0 - (size_t)(alias >= ENT_RECORD_ESCAPE)));
}

ENT_INLINE uint8_t *ent_put_record_head(uint8_t *at, uint32_t kind, uint32_t alias)
{
    at[0] = ENT_RECORD_ESCAPE;
    at[1] = (uint8_t)kind;
    return ent_put_varint(at + 2, alias);
}

ENT_INLINE uint8_t *ent_put_enter_head(uint8_t *at, uint32_t alias, bool is_owned)
{
    return ent_put_record_head(at, is_owned ? ENT_RECORD_ENTER_OWNED : ENT_RECORD_ENTER, alias);
}

/* Copies in pieces of ENT_COPY_BYTES, of which most updates take one. Both ends need the slack. */
ENT_INLINE void ent_copy_pieces(uint8_t *to, const uint8_t *from, size_t size)
{
    memcpy(to, from, ENT_COPY_BYTES);
    for (size_t at = ENT_COPY_BYTES; ENT_UNLIKELY(at < size); at += ENT_COPY_BYTES)
        memcpy(to + at, from + at, ENT_COPY_BYTES);
}

struct ent_sender;

/* Closes the open bundle, if there is one, and opens another with room for that many bytes. False,
 * and the sender is full, when the budget or the window does not allow it. */
bool ent_bundle_open_next(struct ent_sender *sender, size_t size);
/* One that is empty is taken back. */
void ent_bundle_close(struct ent_sender *sender);
/* While some fate is open: sends an empty bundle, unless this tick has sent another. */
void ent_bundle_probe(struct ent_sender *sender);

#endif
