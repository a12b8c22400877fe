/* The innermost loops of a tick: copying news to the pairs that are up to date. Each copy has a
 * fixed size and no branch on what changed. Whatever does not fit goes the long way, which gives
 * the same bytes and opens a new bundle. */
#include "witness.h"

enum {
    MAX_ALIAS_BYTES = 4
};

/* The open bundle, held in registers while records are copied into it. */
typedef struct run {
    uint8_t *at, *limit;
    ent_sent *sent;
} run;

/* False if nothing can be copied now. */
ENT_INLINE bool begin_run(const ent_build *build, run *self, bool is_unreliable)
{
    ent_witness *witness = build->witness;
    ent_buffer *bytes = &witness->outbox.bytes;
    if (!witness->outbox.open_at || build->is_full || witness->status || build->sync->is_counting ||
        (is_unreliable && !ENT_RESERVE_MORE(&witness->heap, &witness->flights.sent, 64)))
        return false;
    uint32_t room = ent_outbox_room(&witness->outbox);
    uint32_t spare = bytes->capacity - bytes->count - ENT_OUTBOX_SLACK;
    self->at = bytes->items + bytes->count;
    self->limit = self->at + (room < spare ? room : spare);
    self->sent = is_unreliable ? witness->flights.sent.items + witness->flights.sent.count : NULL;
    return true;
}

ENT_INLINE void end_run(ent_witness *witness, const run *self, bool is_unreliable)
{
    ent_flights *flights = &witness->flights;
    witness->outbox.bytes.count = (uint32_t)(self->at - witness->outbox.bytes.items);
    if (is_unreliable) {
        uint32_t added = (uint32_t)(self->sent - flights->sent.items) - flights->sent.count;
        flights->sent.count += added;
        flights->bundles.items[flights->bundles.count - 1].sent_count += added;
    }
}

/* Writes the alias, and returns where the update goes. */
ENT_INLINE uint8_t *put_alias(uint8_t *at, uint32_t *alias, const ent_pair *pair)
{
    *at = (uint8_t)*alias;
    if (!pair || !ENT_UNLIKELY(*alias == ENT_RECORD_ESCAPE))
        return at + 1;
    ent_writer out = {at, at + 1, at + MAX_ALIAS_BYTES, ENT_OK};
    *alias = pair->alias;
    ent_write_varint(&out, *alias - ENT_RECORD_ESCAPE + ENT_RECORD_WIDE_ALIAS);
    return out.at;
}

/* `pair` is NULL when the alias is known to be short. */
ENT_INLINE void copy_move(run *self, const ent_beacon *beacons, ent_probe probe,
                          const ent_pair *pair, bool is_unreliable)
{
    uint64_t news = ent_probe_beacon(beacons, probe)->news;
    uint32_t alias = probe.band >> ENT_PROBE_ALIAS_SHIFT;
    uint8_t *update = put_alias(self->at, &alias, pair);
    ent_store_le(update, news >> 8, 8);
    self->at = update + ent_move_size(news);
    if (is_unreliable)
        *self->sent++ = (ent_sent){0, ent_probe_slot(probe), (uint16_t)alias, 0, ENT_SENT_MOVE};
}

/* These two copy to the pairs in `indexes`, and return those that are left. */

ENT_INLINE uint64_t copy_moves(const ent_build *build, uint32_t first, uint64_t indexes,
                               bool is_unreliable)
{
    const ent_beacon *beacons = build->sync->beacons.items;
    const ent_probe *probes = build->witness->probes.items + first;
    const ent_pair *pairs = build->witness->pairs.items + first;
    run self;
    if (!begin_run(build, &self, is_unreliable))
        return indexes;
    /* With room for all and no alias past one byte, the loop has nothing to check. */
    if (self.limit - self.at >= 8 * (ptrdiff_t)ent_bit_count(indexes) &&
        build->witness->used_aliases.count <= ENT_RECORD_ESCAPE / 64) {
        for (; indexes; indexes &= indexes - 1)
            copy_move(&self, beacons, probes[ent_lowest_bit(indexes)], NULL, is_unreliable);
    }
    for (; indexes && self.limit - self.at >= MAX_ALIAS_BYTES + 8; indexes &= indexes - 1) {
        size_t index = ent_lowest_bit(indexes);
        copy_move(&self, beacons, probes[index], &pairs[index], is_unreliable);
    }
    end_run(build->witness, &self, is_unreliable);
    return indexes;
}

ENT_INLINE ent_cut cut_for(const ent_news *news, ent_probe probe, uint32_t unsure_ticks,
                           bool is_unreliable)
{
    bool is_far = is_unreliable && news->near_age < unsure_ticks;
    return news
        ->cuts[probe.subject >> ENT_PROBE_LEVEL_SHIFT][is_far ? ENT_CUT_WHOLE : ENT_CUT_NEAR];
}

ENT_INLINE uint64_t copy_shared(const ent_build *build, uint32_t first, uint64_t indexes,
                                bool is_unreliable)
{
    const ent_beacon *beacons = build->sync->beacons.items;
    const ent_probe *probes = build->witness->probes.items + first;
    ent_pair *pairs = build->witness->pairs.items + first;
    uint32_t unsure_ticks = build->unsure_ticks;
    uint64_t unused = 0;
    run self;
    if (!begin_run(build, &self, is_unreliable))
        return indexes;
    for (; indexes; indexes &= indexes - 1) {
        size_t index = ent_lowest_bit(indexes);
        ent_probe probe = probes[index];
        const ent_news *news = ent_beacon_news(ent_probe_beacon(beacons, probe));
        ent_cut cut = cut_for(news, probe, unsure_ticks, is_unreliable);
        if (ENT_UNLIKELY(cut.size > ENT_COPY_BYTES ||
                         self.limit - self.at < MAX_ALIAS_BYTES + cut.size))
            break;
        uint32_t alias = probe.band >> ENT_PROBE_ALIAS_SHIFT;
        *(probe.band & ENT_BAND_WITHHOLDS ? &pairs[index].pending : &unused) |= news->changed;
        uint8_t *update = put_alias(self.at, &alias, &pairs[index]);
        memcpy(update, (const uint8_t *)news + cut.at, ENT_COPY_BYTES);
        self.at += (size_t)(update + cut.size - self.at) & (0 - (size_t)(cut.size != 0));
        if (is_unreliable) {
            *self.sent = (ent_sent){news->changed, ent_probe_slot(probe), (uint16_t)alias, 0,
                                    ENT_SENT_VALUES};
            self.sent += cut.size != 0;
        }
    }
    end_run(build->witness, &self, is_unreliable);
    return indexes;
}

static uint64_t copy_some(const ent_build *build, uint32_t first, uint64_t indexes, bool is_move)
{
    if (build->witness->def.unreliable)
        return is_move ? copy_moves(build, first, indexes, true)
                       : copy_shared(build, first, indexes, true);
    return is_move ? copy_moves(build, first, indexes, false)
                   : copy_shared(build, first, indexes, false);
}

/* A move is never empty, so a bundle that is opened for one is not left so. */
static uint64_t copy_or_open(ent_build *build, uint32_t first, uint64_t indexes, bool is_move)
{
    if (is_move && !build->witness->outbox.open_at) {
        ent_probe probe = build->witness->probes.items[first + ent_lowest_bit(indexes)];
        uint64_t news = ent_probe_beacon(build->sync->beacons.items, probe)->news;
        if (probe.band >> ENT_PROBE_ALIAS_SHIFT != ENT_RECORD_ESCAPE)
            ent_bundle_make_room(build, 1 + ent_move_size(news));
    }
    return copy_some(build, first, indexes, is_move);
}

bool ent_copy_move(ent_build *build, uint32_t index)
{
    return !copy_or_open(build, index, 1, true);
}

static void copy_all(ent_build *build, uint32_t first, uint64_t indexes, bool is_move)
{
    while (indexes && (indexes = copy_or_open(build, first, indexes, is_move))) {
        ent_record_review_and_send(build, first + ent_lowest_bit(indexes));
        indexes &= indexes - 1;
    }
}

/* They go first, which gives time to load what the rest need. */
void ent_copy_moves(ent_build *build)
{
    const ent_witness *witness = build->witness;
    for (uint32_t word = 0; word < build->worker->findings.count; word++) {
        ent_findings found = build->worker->findings.items[word];
        for (; found.shared; found.shared &= found.shared - 1) {
            uint32_t index = word * 64 + ent_lowest_bit(found.shared);
            ent_probe probe = witness->probes.items[index];
            ENT_PREFETCH(ent_beacon_news(ent_probe_beacon(build->sync->beacons.items, probe)));
            ENT_PREFETCH(&witness->pairs.items[probe.band & ENT_BAND_WITHHOLDS ? index : 0]);
        }
        copy_all(build, word * 64, found.moved, true);
    }
}

void ent_copy_shared(ent_build *build)
{
    for (uint32_t word = 0; word < build->worker->findings.count; word++)
        copy_all(build, word * 64, build->worker->findings.items[word].shared, false);
}

uint64_t ent_copy_size(const ent_build *build)
{
    const ent_witness *witness = build->witness;
    uint64_t most = 0;
    for (uint32_t word = 0; word < build->worker->findings.count; word++) {
        ent_findings found = build->worker->findings.items[word];
        most += (uint64_t)ent_bit_count(found.moved) * (MAX_ALIAS_BYTES + sizeof(uint64_t) - 1);
        for (; found.shared; found.shared &= found.shared - 1) {
            ent_probe probe = witness->probes.items[word * 64 + ent_lowest_bit(found.shared)];
            const ent_news *news =
                ent_beacon_news(ent_probe_beacon(build->sync->beacons.items, probe));
            most += MAX_ALIAS_BYTES +
                    cut_for(news, probe, build->unsure_ticks, witness->def.unreliable).size;
        }
    }
    return most;
}
