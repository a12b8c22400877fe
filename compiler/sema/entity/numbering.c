/* The numbers that depend on more than one entity: type ids and aliases, utypes, and where base
 * blocks start. An automatic number never takes one that is pinned, even by a descendant. */
#include "sema/entity/entities.h"

#define ID_COUNT (UINT16_MAX + 1U)

/* A field or a method, as far as its utype goes. */
typedef struct numbered {
    const char *name;
    span declared_at;
    const model_instance *instance;
    bool is_new; /* in the layout at hand */
    uint16_t pinned_id;
    uint16_t *utype;
} numbered;

typedef struct pin_key {
    const void *layout;
    uintptr_t id;
} pin_key;

typedef struct numbering {
    map pins; /* of each layout with its descendants */
    struct holder {
        const model_layout *layout; /* it is stale unless this is the layout at hand */
        uint32_t index;
    } *holders; /* by utype */
} numbering;

/* Fields in declared order, then methods. */
static inline numbered member_at(const model_layout *layout, uint32_t index)
{
    if (index < layout->property_count) {
        model_property *p = (model_property *)layout->declared[index];
        return (numbered){
            p->name,  p->field->where, p->instance, p->owner == layout->owner, p->field->pinned_id,
            &p->utype};
    }
    model_call *m = (model_call *)layout->methods[index - layout->property_count];
    return (numbered){
        m->name,  m->method->where, m->instance, m->owner == layout->owner, m->method->pinned_id,
        &m->utype};
}

static void gather_pins(numbering *state, const model_layout *layout)
{
    for (uint32_t i = 0; i < layout->property_count + layout->method_count; i++) {
        numbered member = member_at(layout, i);
        const model_layout *each = member.is_new && member.pinned_id ? layout : nullptr;
        while (each && !map_add_bytes(&state->pins, &(pin_key){each, member.pinned_id},
                                      sizeof(pin_key), each))
            each = each->parent;
    }
}

static void report_same_pin(checker *c, numbered first, numbered second)
{
    bool is_one_declaration = first.declared_at.file == second.declared_at.file &&
                              first.declared_at.start == second.declared_at.start;
    span where =
        is_one_declaration && second.instance ? second.instance->where : second.declared_at;
    diagnostic *entry = diag_error(c->errors, where, "'%s' and '%s' both have @id(%u)", first.name,
                                   second.name, second.pinned_id);
    if (is_one_declaration)
        diag_help(entry, "a component that an entity holds twice cannot pin an id");
    diag_note(entry, first.declared_at, "'%s' is declared here", first.name);
}

/* Marks the utypes that are inherited or pinned. */
static void hold_fixed_utypes(checker *c, numbering *state, const checked_layout *checked)
{
    const model_layout *layout = &checked->model;
    for (int wants_new = !layout->parent; wants_new <= checked->has_new_pin; wants_new++) {
        for (uint32_t i = 0; i < layout->property_count + layout->method_count; i++) {
            numbered member = member_at(layout, i);
            if (member.is_new != wants_new)
                continue;
            if (member.is_new)
                *member.utype = member.pinned_id;
            struct holder *holder = &state->holders[*member.utype];
            if (holder->layout != layout)
                *holder = (struct holder){layout, i};
            else if (member.is_new && member.pinned_id)
                report_same_pin(c, member_at(layout, holder->index), member);
        }
    }
}

static void give_utypes(checker *c, numbering *state, checked_layout *checked)
{
    const model_layout *layout = &checked->model;
    uint32_t next = layout->parent ? ((const checked_layout *)layout->parent)->next_utype : 1;
    hold_fixed_utypes(c, state, checked);
    for (uint32_t i = 0; i < layout->property_count + layout->method_count; i++) {
        numbered member = member_at(layout, i);
        if (!member.is_new || *member.utype)
            continue;
        while (next < ID_COUNT &&
               (state->holders[next].layout == layout ||
                map_get_bytes(&state->pins, &(pin_key){layout, next}, sizeof(pin_key))))
            next++;
        if (next == ID_COUNT)
            diag_error(c->errors, layout->owner->where,
                       "'%s' has no utype left: its children pin all the others",
                       layout->owner->name);
        else
            *member.utype = (uint16_t)next++;
    }
    checked->next_utype = next;
}

static void give_type_ids(checker *c)
{
    const checked_entity **pinned = ARENA_ARRAY(c->memory, const checked_entity *, ID_COUNT);
    for (size_t i = 0; i < c->entities.count; i++) {
        checked_entity *entity = (checked_entity *)c->entities.items[i];
        if (!entity->pinned_id)
            continue;
        uint16_t id = entity->model.id = (uint16_t)entity->pinned_id->number;
        const checked_entity *first = pinned[id];
        if (first)
            diag_note(diag_error(c->errors, entity->pinned_id->where,
                                 "'%s' and '%s' both have @id(%u)", first->model.name,
                                 entity->model.name, id),
                      first->pinned_id->where, "'%s' takes it here", first->model.name);
        else
            pinned[id] = entity;
    }
    uint16_t next_id = 1, next_alias = 0;
    for (size_t i = 0; i < c->entities.count; i++) {
        model_entity *entity = c->entities.items[i];
        while (!entity->id && pinned[next_id])
            next_id++;
        entity->id = entity->id ? entity->id : next_id++;
        entity->alias = entity->client_layout ? next_alias++ : ENT_NO_ALIAS;
    }
}

static void measure_base(checked_layout *layout)
{
    const checked_layout *parent = (const checked_layout *)layout->model.parent;
    uint32_t size = layout->model.blocks[MODEL_BASE].size;
    if (!size)
        return;
    checked_layout *root = layout->base_root =
        parent && parent->base_root ? parent->base_root : layout;
    if (size > root->largest_base)
        root->largest_base = size;
    if (layout->model.mask_words > root->largest_mask)
        root->largest_mask = layout->model.mask_words;
}

void number_entities(checker *c)
{
    numbering state = {{.memory = c->memory}, ARENA_ARRAY(c->memory, struct holder, ID_COUNT)};
    VEC(checked_layout *) layouts = {};
    give_type_ids(c);
    for (size_t i = 0; i < c->entities.count; i++)
        if (!c->entities.items[i]->is_prefab)
            VEC_PUSH(c->memory, layouts, (checked_layout *)c->entities.items[i]->layout);
    for (size_t i = 0; i < layouts.count; i++) {
        if (layouts.items[i]->has_new_pin)
            gather_pins(&state, &layouts.items[i]->model);
        measure_base(layouts.items[i]);
    }
    for (size_t i = 0; i < layouts.count; i++) {
        checked_layout *layout = layouts.items[i];
        const checked_layout *root = layout->base_root;
        give_utypes(c, &state, layout);
        layout->model.base_at =
            root ? -(int32_t)(8 * root->largest_mask + (root->largest_base + 7) / 8 * 8) : 0;
    }
}
