/* Serializers: an entity's properties to bytes and back, for one audience.
 *
 * Both ends need the same schema. ENT_AUDIENCE_OWNER and ENT_AUDIENCE_OTHERS are quantized and
 * numbered by aliasID, so a client's entity can decode them; the other audiences are exact. */
#ifndef ENTDEF_CODEC_H
#define ENTDEF_CODEC_H

#include <entdef/entity.h>

ENT_BEGIN_DECLS

/* Fills the caller's buffer. It keeps its first failure, so check once after many writes.
 * Bytes between `at` and `end` are scratch space, and may be overwritten. */
typedef struct ent_writer {
    uint8_t *start, *at, *end;
    ent_status status; /* ENT_ERR_FULL once something did not fit */
} ent_writer;

/* Reads bytes that it does not trust. It keeps its first failure. */
typedef struct ent_reader {
    const uint8_t *at, *end;
    ent_status status;
    uint32_t max_value_bytes; /* the most pooled storage that one property may claim */
} ent_reader;

static inline ent_writer ent_writer_of(void *bytes, size_t size)
{
    ent_writer out = {(uint8_t *)bytes, (uint8_t *)bytes, (uint8_t *)bytes + size, ENT_OK};
    return out;
}

static inline size_t ent_writer_size(const ent_writer *out)
{
    return (size_t)(out->at - out->start);
}

static inline ent_reader ent_reader_of(const void *bytes, size_t size)
{
    const uint8_t *at = (const uint8_t *)bytes; /* which may be NULL if there are none */
    ent_reader in = {at, size ? at + size : at, ENT_OK, ENT_MAX_VALUE_BYTES};
    return in;
}

/* Appends every property of the audience, or those written since the last tick.
 * On failure `out->at` is where it was. */
ENT_API ent_status ent_encode(const ent_entity *entity, ent_audience audience, ent_writer *out);
ENT_API ent_status ent_encode_dirty(const ent_entity *entity, ent_audience audience,
                                    ent_writer *out);

/* Reads what the matching encoder wrote, checks it against the schema, then stores and marks all
 * of it. On failure the entity is unchanged. Keeps no pointer into the bytes.
 * ENT_ERR_READ_ONLY for a ghost, or an entity whose base or cell is in another process. */
ENT_API ent_status ent_decode(ent_entity *entity, ent_audience audience, ent_reader *in);
ENT_API ent_status ent_decode_dirty(ent_entity *entity, ent_audience audience, ent_reader *in);

/* The same for each of `count` entities in turn, with the same bytes, loading each early. They
 * stop at the first failure, with the entities before it done. */
ENT_API ent_status ent_encode_each(ent_entity *const *entities, size_t count, ent_audience audience,
                                   ent_writer *out);
ENT_API ent_status ent_decode_each(ent_entity *const *entities, size_t count, ent_audience audience,
                                   ent_reader *in);
ENT_API ent_status ent_encode_dirty_each(ent_entity *const *entities, size_t count,
                                         ent_audience audience, ent_writer *out);
ENT_API ent_status ent_decode_dirty_each(ent_entity *const *entities, size_t count,
                                         ent_audience audience, ent_reader *in);

#define ENT_UNBOUNDED UINT64_MAX

/* The most that either encoder writes for the audience, or ENT_UNBOUNDED. */
ENT_API uint64_t ent_layout_max_wire_size(const ent_layout *layout, ent_audience audience);

ENT_END_DECLS

#endif
