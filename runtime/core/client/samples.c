/* A row is added whenever a sampled field arrives, and holds them all. */
#include "samples.h"

#include "value/blend.h"

enum {
    MOST_ROWS = 32,
    MASKED_FIELDS = 32
};

typedef struct sampled_field {
    const ent_property *property;
    int32_t at;
    uint16_t alias, size;
    uint32_t row_at;
} sampled_field;

struct ent_sampled_type {
    uint32_t count, row_bytes;
    sampled_field fields[];
};

/* The values follow it. */
typedef struct row {
    ENT_ALIGN8 uint64_t tick;
    uint32_t current;   /* a bit for each of the first fields that the server was sending */
    uint16_t lead;      /* it was as the row before until this many ticks earlier; or zero */
    bool is_teleported; /* and in the next of those it was at once as it is here */
} row;

static size_t type_bytes(uint32_t count)
{
    return sizeof(ent_sampled_type) + count * sizeof(sampled_field);
}

static size_t types_bytes(const ent_samples *samples)
{
    return samples->shown->def.schema->type_count * sizeof(ent_sampled_type *);
}

static ent_sampled_type *make_type(ent_heap *heap, const ent_layout *layout)
{
    uint32_t count = 0;
    for (uint32_t bit = 0; bit < layout->property_count; bit++)
        count += ent_property_is_timed(&layout->properties[bit]);
    ent_sampled_type *type = ent_heap_alloc(heap, type_bytes(count));
    if (!type)
        return NULL;
    uint32_t end = sizeof(row);
    for (const ent_property *at = layout->properties; type->count < count; at++) {
        if (!ent_property_is_timed(at))
            continue;
        end = (end + at->type->align - 1) / at->type->align * at->type->align;
        type->fields[type->count++] =
            (sampled_field){at, at->at, at->alias, (uint16_t)at->type->size, end};
        end += at->type->size;
    }
    type->row_bytes = (uint32_t)ent_round8(end);
    return type;
}

static void release(ent_heap *heap, ent_sample_ring *ring)
{
    if (ring->rows)
        ent_heap_give(heap, ring->rows, ring->size_bytes);
    *ring = (ent_sample_ring){0};
}

void ent_samples_fini(ent_samples *samples)
{
    if (!samples->types)
        return;
    ent_heap *heap = &samples->shown->entities;
    for (uint32_t slot = 0; slot < samples->rings.count; slot++)
        release(heap, &samples->rings.items[slot]);
    for (uint32_t i = 0; i < samples->shown->def.schema->type_count; i++) {
        if (samples->types[i])
            ent_heap_free(heap, samples->types[i], type_bytes(samples->types[i]->count));
    }
    ent_heap_free(heap, samples->types, types_bytes(samples));
    ENT_RELEASE(heap, &samples->rings);
}

/* ---- Following ---- */

/* From the newest, which is zero. */
ENT_INLINE row *row_at(const ent_sample_ring *ring, uint32_t newer_count)
{
    uint32_t place = (ring->newest - newer_count) & (ring->capacity - 1u);
    return ent_at(ring->rows, (int64_t)place * ring->type->row_bytes);
}

/* An entity that never moves has one row. */
static bool grow(ent_heap *heap, ent_sample_ring *ring, uint32_t capacity)
{
    uint32_t size = capacity * ring->type->row_bytes;
    uint8_t *rows = ent_heap_take(heap, size);
    if (!rows)
        return false;
    if (ring->rows) {
        memcpy(rows, ring->rows, ring->size_bytes);
        ent_heap_give(heap, ring->rows, ring->size_bytes);
    }
    ring->rows = rows;
    ring->size_bytes = size;
    ring->capacity = (uint8_t)capacity;
    return true;
}

/* The rows of the slot's last entity lasted until now, so that its `on_leave` could read them. */
static bool start_ring(ent_samples *samples, const ent_entity *shown)
{
    ent_heap *heap = &samples->shown->entities;
    if ((!samples->types && !(samples->types = ent_heap_alloc(heap, types_bytes(samples)))) ||
        !ENT_RESERVE(heap, &samples->rings, shown->slot + 1u))
        return false;
    while (samples->rings.count <= shown->slot)
        samples->rings.items[samples->rings.count++] = (ent_sample_ring){0};
    ent_sampled_type **type = &samples->types[shown->type->index];
    ent_sample_ring *ring = &samples->rings.items[shown->slot];
    release(heap, ring);
    if (!*type && !(*type = make_type(heap, shown->type->layout)))
        return false;
    ring->type = *type;
    return !(*type)->count || grow(heap, ring, 1);
}

/* What one event is followed with. */
typedef struct news {
    const ent_view_state *view;
    const ent_holdings *holdings;
    const ent_schema_adapter *adapter;
    const ent_event *event;
} news;

static uint32_t find_current(const ent_sampled_type *type, const news *self)
{
    ent_twins twins = self->event->twins;
    uint32_t mask = 0;
    for (uint32_t i = 0; i < type->count && i < MASKED_FIELDS; i++) {
        uint32_t alias = type->fields[i].alias;
        mask |= (uint32_t)(ent_mask_has(ent_holdings_of(self->holdings, twins.shown), alias) &&
                           ent_is_being_sent(self->view, self->adapter, twins.held, alias))
                << i;
    }
    return mask;
}

ENT_INLINE void copy_fields(const ent_sampled_type *type, row *to, const ent_entity *shown,
                            bool are_all)
{
    for (const sampled_field *field = type->fields; field < type->fields + type->count; field++) {
        if (are_all || ent_is_dirty(shown, field->alias))
            ent_copy(ent_at(to, field->row_at), ent_at(shown, field->at), field->size);
    }
}

ENT_INLINE bool has_news(const ent_sampled_type *type, const ent_entity *shown)
{
    bool is_any = false;
    for (uint32_t i = 0; i < type->count; i++)
        is_any |= ent_is_dirty(shown, type->fields[i].alias);
    return is_any;
}

/* How a row of that tick was come to from the newest. */
ENT_INLINE row lead_in(const ent_sample_ring *ring, const ent_event *event, uint64_t now,
                       uint64_t tick)
{
    ent_timing timing = event->timing;
    const row *last = row_at(ring, 0);
    uint64_t age = now - tick;
    row next = {.tick = tick, .current = last->current};
    if (timing.teleport > age && timing.teleport <= now - last->tick) {
        next.lead = (uint16_t)(timing.teleport - age);
        next.is_teleported = true;
    } else if (event->kinds & ENT_EVENT_SPACE || !event->is_timed) {
        next.lead = 1;
        next.is_teleported = event->kinds & ENT_EVENT_SPACE;
    } else if (timing.rest) {
        next.lead = timing.rest > age ? (uint16_t)(timing.rest - age) : 1;
    }
    return next;
}

/* Values that were lost, or slow to come, may be older than some rows, and put those right. */
ENT_INLINE bool follow(ent_heap *heap, ent_sample_ring *ring, const news *self)
{
    const ent_event *event = self->event;
    const ent_entity *shown = event->twins.shown;
    bool has_class = event->kinds & ENT_EVENT_CLASS;
    uint64_t now = self->view->tick, tick = now - (event->timing.age < now ? event->timing.age : 0);
    row next = {.tick = now};
    if (ring->count) {
        if (!has_class && !has_news(ring->type, shown))
            return true;
        for (uint32_t i = 0; i < ring->count && row_at(ring, i)->tick >= tick; i++)
            copy_fields(ring->type, row_at(ring, i), shown, false);
        if (row_at(ring, 0)->tick >= tick && has_class)
            tick = now;
        if (row_at(ring, 0)->tick >= tick) {
            row_at(ring, 0)->current &= has_class ? find_current(ring->type, self) : UINT32_MAX;
            return true;
        }
        if (ENT_UNLIKELY(ring->capacity == 1) && !grow(heap, ring, MOST_ROWS))
            return false;
        next = lead_in(ring, event, now, tick);
        ring->newest++;
    }
    if (has_class)
        next.current = find_current(ring->type, self);
    ring->count = (uint8_t)(ring->count + (ring->count < ring->capacity));
    *row_at(ring, 0) = next;
    copy_fields(ring->type, row_at(ring, 0), shown, true);
    return true;
}

static void load_ahead(const ent_samples *samples, const ent_view_state *view)
{
    for (uint32_t i = 0; i < view->events.count; i++) {
        const ent_event *event = &view->events.items[i];
        if (!event->is_timed || !event->twins.shown ||
            event->twins.shown->slot >= samples->rings.count)
            continue;
        const ent_sample_ring *ring = &samples->rings.items[event->twins.shown->slot];
        if (ring->count) {
            ENT_PREFETCH(row_at(ring, 0));
            ent_prefetch(row_at(ring, UINT32_MAX), ring->type->row_bytes);
        }
    }
}

ent_status ent_samples_follow(ent_samples *samples, const ent_view_state *view,
                              const ent_holdings *holdings, const ent_schema_adapter *adapter)
{
    news self = {view, holdings, adapter, view->events.items};
    load_ahead(samples, view);
    for (uint32_t i = 0; i < view->events.count; i++, self.event++) {
        const ent_entity *shown = self.event->twins.shown;
        if (!shown || shown->state == ENT_STATE_DESTROYED)
            continue;
        if (self.event->kinds & ENT_EVENT_ENTER && !start_ring(samples, shown))
            return ENT_ERR_MEMORY;
        ent_sample_ring *ring = &samples->rings.items[shown->slot];
        ring->tick = view->tick > ring->tick ? view->tick : ring->tick;
        if (ring->rows && !follow(&samples->shown->entities, ring, &self))
            return ENT_ERR_MEMORY;
    }
    return ENT_OK;
}

/* ---- Reading ---- */

static bool is_same(const sampled_field *field, const row *a, const row *b)
{
    return memcmp(ent_at(a, field->row_at), ent_at(b, field->row_at), field->size) == 0;
}

/* A field with a @rate is out of date in the rows between two of its changes. This widens the pair
 * of rows to those changes, if they came as fast as the rate allows. */
static void widen_to_rate(const ent_sample_ring *ring, const sampled_field *field, const row **from,
                          const row **to, uint32_t older)
{
    uint32_t first = older, next = older - 1;
    while (first + 1 < ring->count && is_same(field, row_at(ring, first + 1), *from))
        first++;
    while (next && is_same(field, row_at(ring, next), *from))
        next--;
    if (row_at(ring, next)->tick - row_at(ring, first)->tick <= field->property->rate &&
        !is_same(field, row_at(ring, next), *from)) {
        *from = row_at(ring, first);
        *to = row_at(ring, next);
    }
}

static void read_field(const ent_sample_ring *ring, const sampled_field *field, double tick,
                       void *value)
{
    uint32_t older = 0, nth = (uint32_t)(field - ring->type->fields);
    while (older + 1 < ring->count && (double)row_at(ring, older)->tick > tick)
        older++;
    const row *from = row_at(ring, older), *to = row_at(ring, older ? older - 1 : 0);
    if (field->property->rate && older)
        widen_to_rate(ring, field, &from, &to, older);
    uint64_t span = to->tick - from->tick;
    span = to->lead && to->lead < span ? to->lead : span;
    double since = tick - (double)(to->tick - span), share = span ? since / (double)span : 0;
    bool is_current = nth >= MASKED_FIELDS || (from->current & to->current) >> nth & 1;
    if (is_current && to->is_teleported && since >= 1)
        from = to;
    ent_value_blend(field->property->type, value, ent_at(from, field->row_at),
                    ent_at(to, field->row_at),
                    is_current && !to->is_teleported && share > 0 ? share : 0);
}

bool ent_samples_read(const ent_samples *samples, const ent_entity *shown, uint32_t alias,
                      double tick, void *value)
{
    if (shown->slot >= samples->rings.count || !samples->rings.items[shown->slot].count)
        return false;
    const ent_sample_ring *ring = &samples->rings.items[shown->slot];
    for (uint32_t i = 0; i < ring->type->count; i++) {
        if (ring->type->fields[i].alias != alias)
            continue;
        read_field(ring, &ring->type->fields[i], tick, value);
        return true;
    }
    return false;
}
