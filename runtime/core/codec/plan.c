/* Compiles properties into fields. It runs twice: once to count, and once to fill one block. */
#include "plan.h"

enum {
    /* Exact audiences send a text property up to this bound as it lies in memory. */
    PADDED_TEXT_BOUND = 31,
    SHORT_TEXT_BOUND = 127,
    /* Types share their parts, so a short schema can describe a huge tree. These limit how much of
     * one a property's fields spell out. */
    MOST_TYPES = 64,
    MOST_DEPTH = 4,
    /* Saving this many bytes between two properties costs less than a second span. It is less than
     * what lies between an entity's two blocks. */
    SPAN_GAP = 32,
    LINE_BYTES = 64
};

/* The fields of all lists at one depth, which lie one list after another. */
typedef struct tier {
    ent_field *items; /* NULL while counting */
    uint32_t count;
    ent_field *last; /* that the next may join, or NULL */
    ent_field spare; /* stands in for each field while counting */
} tier;

typedef struct builder {
    ent_form form;
    bool joins; /* otherwise each property is one field */
    tier tiers[MOST_DEPTH];
    ent_check *checks;
    ent_span *spans, span;
    uint32_t check_count, span_count;
    uint16_t bit;     /* of the property in hand */
    bool has_claimed; /* that property has a field with pooled storage */
} builder;

static bool is_small(const ent_type *type, uint32_t *budget)
{
    if (!*budget)
        return false;
    --*budget;
    for (uint32_t i = 0; type->kind == ENT_KIND_STRUCT && i < type->member_count; i++) {
        if (!is_small(type->members[i].type, budget))
            return false;
    }
    return !type->item || is_small(type->item, budget);
}

static ent_move move_of_composite(const ent_type *type)
{
    if (type->kind == ENT_KIND_STRUCT)
        return ENT_MOVE_PARTS;
    if (type->kind == ENT_KIND_VARIANT || ent_type_is_pooled(type->item))
        return ENT_MOVE_VALUE;
    if (type->kind == ENT_KIND_OPTIONAL)
        return ENT_MOVE_OPTIONAL;
    if (type->kind != ENT_KIND_ARRAY)
        return ENT_MOVE_LIST;
    return ENT_LITTLE_ENDIAN && type->item->flags & ENT_TYPE_PLAIN ? ENT_MOVE_BYTES
                                                                   : ENT_MOVE_PARTS;
}

static ent_move move_of(const ent_type *type, bool quantized)
{
    if (ent_type_is_composite(type))
        return move_of_composite(type);
    if (type->kind == ENT_KIND_REF)
        return ENT_MOVE_REF;
    if (type->kind == ENT_KIND_STR && !type->count)
        return ENT_MOVE_POOLED_TEXT;
    if (type->kind == ENT_KIND_STR)
        return type->count <= SHORT_TEXT_BOUND ? ENT_MOVE_TEXT : ENT_MOVE_VALUE;
    if (quantized && type->step > 0 && type->scalar != ENT_KIND_F32)
        return ENT_MOVE_NUMBER_STEPS;
    if (quantized && type->step > 0)
        return ent_quantizer_of(type).size ? ENT_MOVE_STEPS : ENT_MOVE_VARINT_STEPS;
    return ENT_LITTLE_ENDIAN && type->kind != ENT_KIND_BYTES ? ENT_MOVE_BYTES : ENT_MOVE_VALUE;
}

static ent_field *add_field(builder *self, tier *into, const ent_type *type, int32_t at,
                            ent_move move)
{
    ent_field *field = into->items ? &into->items[into->count] : &into->spare;
    *field = (ent_field){type,
                         at,
                         type->size,
                         self->bit,
                         (uint8_t)move,
                         self->form != ENT_FORM_EXACT,
                         .shares_allowance = self->has_claimed,
                         .is_composite = ent_type_is_composite(type)};
    into->count++;
    into->last = field;
    return field;
}

/* Adds a value that is its own wire form, to the run before it if they are neighbours. */
static void add_bytes(builder *self, tier *into, const ent_type *type, int32_t at)
{
    ent_field *run = into->last;
    if (!run || run->move != ENT_MOVE_BYTES || run->at + (int32_t)run->size != at) {
        run = add_field(self, into, type, at, ENT_MOVE_BYTES);
        run->size = 0;
        run->checks = (ent_checks){self->checks ? &self->checks[self->check_count] : NULL, 0};
    }
    for (uint32_t lane = 0; lane < ent_check_count(type); lane++) {
        if (self->checks)
            self->checks[self->check_count] = ent_check_of(type, lane, run->size);
        self->check_count++;
        run->checks.count++;
    }
    run->size += type->size;
}

static void add_value(builder *self, tier *into, const ent_type *type, int32_t at);

static ent_fields compile_item(builder *self, tier *into, const ent_type *type)
{
    uint32_t first = into->count;
    into->last = NULL;
    add_value(self, into, type, 0);
    return (ent_fields){into->items ? &into->items[first] : NULL, into->count - first, type->size};
}

static uint32_t packed_size_of(ent_fields parts)
{
    uint32_t size = 0;
    for (uint32_t i = 0; parts.items && i < parts.count; i++) {
        if (parts.items[i].move != ENT_MOVE_BYTES || parts.items[i].checks.count)
            return 0;
        size += parts.items[i].size;
    }
    return size;
}

static void add_whole(builder *self, tier *into, const ent_type *type, int32_t at, ent_move move)
{
    bool has_parts = move >= ENT_MOVE_PARTS && move <= ENT_MOVE_LIST;
    if (has_parts && into == &self->tiers[MOST_DEPTH - 1])
        move = ENT_MOVE_VALUE;
    ent_field *field = add_field(self, into, type, at, move);
    if (move == ENT_MOVE_WORD) {
        field->interval = ent_interval_of(type);
    } else if (move >= ENT_MOVE_STEPS && move <= ENT_MOVE_NUMBER_STEPS) {
        field->steps = ent_quantizer_of(type);
    } else if (move != ENT_MOVE_VALUE && has_parts) {
        field->parts = compile_item(self, into + 1, type->item ? type->item : type);
        field->packed_size = packed_size_of(field->parts);
        field->count = type->item ? type->count : 1;
        if (move == ENT_MOVE_LIST)
            field->count = ent_type_bound(type);
    }
    self->has_claimed |= ent_type_is_pooled(type);
}

static void add_value(builder *self, tier *into, const ent_type *type, int32_t at)
{
    ent_move move = move_of(type, self->form != ENT_FORM_EXACT);
    if (type->kind == ENT_KIND_STRUCT) {
        for (uint32_t i = 0; i < type->member_count; i++)
            add_value(self, into, type->members[i].type, at + (int32_t)type->members[i].offset);
    } else if (move == ENT_MOVE_BYTES) {
        add_bytes(self, into, type, at);
    } else {
        add_whole(self, into, type, at, move);
    }
}

static void add_span(builder *self, const ent_property *property)
{
    int32_t at = property->at - (int32_t)((uint32_t)property->at % 8);
    int32_t end = at + (int32_t)ent_round8((uint32_t)(property->at - at) + property->type->size);
    ent_span *span = &self->span;
    if (!self->span_count || at < span->at || at > span->at + (int32_t)span->size + SPAN_GAP) {
        *span = (ent_span){at, 0};
        self->span_count++;
    }
    if (end - span->at > (int32_t)span->size)
        span->size = (uint32_t)(end - span->at);
    if (self->spans)
        self->spans[self->span_count - 1] = *span;
}

static void add_property(builder *self, const ent_property *property)
{
    const ent_type *type = property->type;
    tier *into = &self->tiers[0];
    ent_move move = move_of(type, self->form != ENT_FORM_EXACT);
    uint32_t budget = MOST_TYPES;
    bool is_lone_scalar = move == ENT_MOVE_BYTES && type->kind < ENT_KIND_VECTOR && !self->joins;
    self->has_claimed = false;
    if (!self->joins)
        into->last = NULL;
    if (self->form == ENT_FORM_UPDATE && ent_type_is_composite(type))
        add_field(self, into, type, 0, ENT_MOVE_WHOLE_HEAD);
    if (!is_small(type, &budget))
        add_whole(self, into, type, property->at, ENT_MOVE_VALUE);
    else if (move == ENT_MOVE_TEXT && self->form == ENT_FORM_EXACT &&
             type->count <= PADDED_TEXT_BOUND)
        add_bytes(self, into, type, property->at);
    else if (is_lone_scalar && ent_type_has_interval(type))
        add_whole(self, into, type, property->at, ENT_MOVE_WORD);
    else if (type->kind == ENT_KIND_STRUCT && !self->joins)
        add_whole(self, into, type, property->at, ENT_MOVE_PARTS);
    else
        add_value(self, into, type, property->at);
    if (self->joins)
        add_span(self, property);
}

static void add_properties(builder *self, const ent_layout *layout, const uint64_t *bits)
{
    for (ent_bits it = ent_bits_of(bits, layout->mask_words); ent_bits_next(&it);) {
        self->bit = (uint16_t)it.bit;
        add_property(self, &layout->properties[it.bit]);
    }
}

/* Gives `filler` room for all that `counter` has counted. */
static bool allocate(ent_runs *runs, ent_heap *heap, const builder *counter, builder *filler)
{
    size_t size = LINE_BYTES + counter->check_count * sizeof(ent_check) +
                  counter->span_count * sizeof(ent_span);
    for (uint32_t i = 0; i < MOST_DEPTH; i++)
        size += counter->tiers[i].count * sizeof(ent_field);
    runs->memory = ent_heap_alloc(heap, size);
    if (!runs->memory)
        return false;
    runs->allocated_bytes = size;
    ent_field *next =
        (void *)((uint8_t *)runs->memory + (0 - (uintptr_t)runs->memory) % LINE_BYTES);
    for (uint32_t i = 0; i < MOST_DEPTH; i++) {
        filler->tiers[i].items = next;
        next += counter->tiers[i].count;
    }
    filler->checks = (void *)next;
    filler->spans = (void *)(filler->checks + counter->check_count);
    return true;
}

static ent_status compile(ent_runs *runs, ent_heap *heap, const ent_layout *layout,
                          const uint64_t *bits, ent_form form, bool joins)
{
    builder counter = {.form = form, .joins = joins}, filler = counter;
    *runs = (ent_runs){.form = form};
    add_properties(&counter, layout, bits);
    if (!allocate(runs, heap, &counter, &filler))
        return ENT_ERR_MEMORY;
    add_properties(&filler, layout, bits);
    runs->fields = (ent_fields){filler.tiers[0].items, filler.tiers[0].count, 0};
    runs->spans = filler.spans;
    /* A run is checked before it is copied, so a lone one never has to be put back. */
    bool is_lone_run = runs->fields.count == 1 && runs->fields.items[0].move == ENT_MOVE_BYTES;
    runs->span_count = is_lone_run ? 0 : filler.span_count;
    return ENT_OK;
}

ent_status ent_runs_init(ent_runs *runs, ent_heap *heap, const ent_layout *layout,
                         const uint64_t *bits, ent_form form)
{
    return compile(runs, heap, layout, bits, form, true);
}

void ent_runs_fini(ent_runs *runs, ent_heap *heap)
{
    ent_heap_free(heap, runs->memory, runs->allocated_bytes);
    *runs = (ent_runs){0};
}

/* Audiences that get the same bytes share their runs. */
static ent_status compile_audience(ent_plan *plan, ent_heap *heap, ent_audience audience)
{
    const ent_layout *layout = plan->layout;
    const uint64_t *bits = ent_layout_mask(layout, audience);
    ent_form form = ent_audience_is_client(audience) ? ENT_FORM_QUANTIZED : ENT_FORM_EXACT;
    ent_runs *runs = &plan->runs[audience];
    for (ent_audience earlier = 0; earlier < audience; earlier++) {
        const ent_runs *same = &plan->runs[earlier];
        if (same->form == form && memcmp(ent_layout_mask(layout, earlier), bits,
                                         layout->mask_words * sizeof *bits) == 0) {
            *runs = (ent_runs){same->fields, same->spans, same->span_count, form, NULL, 0};
            return ENT_OK;
        }
    }
    return ent_runs_init(runs, heap, layout, bits, form);
}

ent_status ent_plan_init(ent_plan *plan, ent_heap *heap, const ent_layout *layout)
{
    uint64_t all[ENT_MAX_MASK_WORDS] = {0}, aliased[ENT_MAX_MASK_WORDS] = {0};
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        ent_mask_add(all, bit);
        if (layout->properties[bit].alias != ENT_NO_ALIAS)
            ent_mask_add(aliased, bit);
    }
    *plan = (ent_plan){.layout = layout};
    ent_status status = compile(&plan->exact, heap, layout, all, ENT_FORM_EXACT, false);
    if (!status)
        status = compile(&plan->quantized, heap, layout, aliased, ENT_FORM_QUANTIZED, false);
    for (ent_audience audience = 0; audience < ENT_AUDIENCE_COUNT && !status; audience++)
        status = compile_audience(plan, heap, audience);
    plan->by_bit = plan->exact.fields;
    plan->by_alias = plan->quantized.fields;
    if (status)
        ent_plan_fini(plan, heap);
    return status;
}

void ent_plan_fini(ent_plan *plan, ent_heap *heap)
{
    ent_runs_fini(&plan->exact, heap);
    ent_runs_fini(&plan->quantized, heap);
    for (ent_audience audience = 0; audience < ENT_AUDIENCE_COUNT; audience++)
        ent_runs_fini(&plan->runs[audience], heap);
}
