/* Plans one side's components and entities: their blocks, and the names and paths of their fields.
 * Blocks nest as the model lays them out, so code for a parent reads a real member of its child. */
#include "emit/c/plan/plan.h"

#include <string.h>

typedef struct planner {
    c_plan *plan;
    c_side *side;
    arena *memory;
    c_speller *speller; /* which spells in that memory */
    VEC(c_word *) words;
} planner;

static void start_owner(const planner *work, c_owner *owner, const char *name, span where)
{
    const c_word *word = map_get(&work->plan->words, name);
    owner->name = text_join(work->memory, work->side->prefix, "_", word->lower);
    owner->upper = text_join(work->memory, work->side->upper_prefix, "_", word->upper);
    owner->word = word->lower;
    owner->origin = (c_origin){name, where, nullptr};
    owner->layout_owner = owner;
}

static void resolve_collisions(planner *work)
{
    c_resolve_collisions(work->speller, work->words.items, work->words.count, 0);
    work->words.count = 0;
}

/* ---- Blocks ---- */

static void add_inner_block(c_block *block, const c_block *inner, const char *name, const char *doc)
{
    c_member member = {.name = name, .type = inner->name, .doc = doc, .is_derived = true};
    if (inner->name)
        block->members[block->member_count++] = member;
}

static bool is_direct(const c_field *field, model_body body)
{
    return field->body == body && field->is_direct;
}

static void list_members(const planner *work, c_owner *owner, model_body body)
{
    const c_owner *parent = c_embedded_parent(owner);
    c_block *block = &owner->blocks[body];
    uint32_t most = 1 + owner->instance_count + owner->field_count;
    block->members = ARENA_ARRAY(work->memory, c_member, most - (parent ? parent->field_count : 0));
    if (parent)
        add_inner_block(block, &parent->blocks[body], parent->word, nullptr);
    for (uint32_t i = parent ? parent->instance_count : 0; i < owner->instance_count; i++) {
        const c_instance *instance = &owner->instances[i];
        add_inner_block(block, &instance->component->blocks[body], instance->stem.lower,
                        instance->source->doc);
    }
    for (uint32_t i = parent ? parent->field_count : 0; i < owner->field_count; i++) {
        const c_field *field = &owner->fields[i];
        if (is_direct(field, body))
            c_plan_member(&block->members[block->member_count++], field->type, field->stem.written,
                          field->doc);
    }
    const char *const taken[] = {block->name, nullptr};
    c_spell_members(work->speller, block->members, block->member_count, taken);
}

static void inherit_paths(const planner *work, c_owner *owner, model_body body, const char *member)
{
    const c_owner *parent = c_embedded_parent(owner);
    for (uint32_t i = 0; i < parent->instance_count; i++)
        if (parent->instances[i].paths[body])
            owner->instances[i].paths[body] =
                text_join(work->memory, member, ".", parent->instances[i].paths[body]);
    for (uint32_t i = 0; i < parent->field_count; i++)
        if (owner->fields[i].body == body)
            owner->fields[i].path = text_join(work->memory, member, ".", parent->fields[i].path);
}

/* An instance's bits are contiguous, and in its component's order. */
static c_field *fields_of(const planner *work, const c_owner *owner, const c_instance *instance)
{
    const model_instance *given = instance->source;
    return owner->fields + (work->side->is_client ? given->first_alias : given->first_bit);
}

static void place_instance(const planner *work, c_owner *owner, c_instance *instance,
                           model_body body, const char *member)
{
    const c_owner *component = instance->component;
    c_field *fields = fields_of(work, owner, instance);
    instance->paths[body] = member;
    for (uint32_t i = 0; i < component->field_count; i++)
        if (fields[i].body == body)
            fields[i].path = text_join(work->memory, member, ".", component->fields[i].path);
}

/* Takes the members in the order that list_members added them. */
static void find_paths(const planner *work, c_owner *owner, model_body body)
{
    const c_owner *parent = c_embedded_parent(owner);
    const c_member *member = owner->blocks[body].members;
    if (parent && parent->blocks[body].name)
        inherit_paths(work, owner, body, member++->name);
    for (uint32_t i = parent ? parent->instance_count : 0; i < owner->instance_count; i++)
        if (owner->instances[i].component->blocks[body].name)
            place_instance(work, owner, &owner->instances[i], body, member++->name);
    for (uint32_t i = parent ? parent->field_count : 0; i < owner->field_count; i++)
        if (is_direct(&owner->fields[i], body))
            owner->fields[i].path = member++->name;
}

static void plan_blocks(const planner *work, c_owner *owner, const model_block *blocks)
{
    for (model_body body = MODEL_BASE; body < MODEL_BODY_COUNT; body++) {
        if (!blocks[body].size || (body == MODEL_CLIENT) != work->side->is_client)
            continue;
        owner->blocks[body].name = text_join(work->memory, owner->name, "_", c_body_word(body));
        owner->blocks[body].size = blocks[body].size;
        list_members(work, owner, body);
        find_paths(work, owner, body);
    }
}

/* ---- Fields and methods ---- */

static c_field *add_field(const planner *work, c_owner *owner, const model_field *given,
                          const char *full_name, const uint32_t *offsets)
{
    c_field *field = &owner->fields[owner->field_count++];
    field->source = given;
    field->table = &given->type->rt;
    field->doc = given->doc;
    field->origin = (c_origin){full_name, given->where, &owner->origin};
    field->type = c_plan_type(work->plan, given->type, &field->origin);
    field->body = tables_body_of(work->side->tables, given);
    field->offset = offsets[field->body];
    return field;
}

/* Spells the stem of a field or method, which `instance` holds if it is not NULL. */
static void spell_stem(planner *work, c_word *stem, const c_instance *instance, const char *name)
{
    if (instance)
        name = text_join(work->memory, instance->stem.lower, "_", name);
    *stem = c_word_of_field(work->speller, name);
    VEC_PUSH(work->memory, work->words, stem);
}

static c_call *add_call(const planner *work, c_owner *owner, const model_method *method,
                        const char *full_name)
{
    c_call *call = &owner->calls[owner->call_count++];
    call->method = method;
    call->arguments = c_plan_message(work->plan, method, method->arguments, "args");
    call->reply = c_plan_message(work->plan, method, method->reply, "reply");
    call->origin = (c_origin){full_name, method->where, &owner->origin};
    return call;
}

/* ---- Components ---- */

static void plan_component_calls(const planner *work, c_owner *owner, const model_component *given)
{
    owner->calls = ARENA_ARRAY(work->memory, c_call, given->method_count);
    for (uint32_t i = 0; i < given->method_count; i++) {
        const model_method *method = given->methods[i];
        if (!tables_has_method(work->side->tables, method))
            continue;
        c_call *call =
            add_call(work, owner, method, text_join(work->memory, given->name, ".", method->name));
        call->stem = c_word_of_field(work->speller, method->name);
    }
}

static void mark_restated(const planner *work, const model_component *given)
{
    for (const model_component *above = given->parent; above; above = above->parent) {
        c_field *fields = work->side->component_by_index[above->index]->fields;
        for (uint32_t i = 0; i < above->field_count; i++)
            fields[i].is_restated |=
                above->fields[i].type != given->fields[i].type ||
                (given->fields[i].flags & ~above->fields[i].flags & ENT_PROPERTY_PERSISTENT);
    }
}

static void plan_component(planner *work, c_owner *owner, const model_component *given)
{
    const tables *side = work->side->tables;
    const model_component *parent = tables_component_parent(side, given);
    start_owner(work, owner, given->name, given->where);
    work->side->component_by_index[given->index] = owner;
    owner->doc = given->doc;
    owner->parent = parent ? work->side->component_by_index[parent->index] : nullptr;
    owner->fields = ARENA_ARRAY(work->memory, c_field, given->field_count);
    for (uint32_t i = 0; i < given->field_count; i++) {
        const model_field *field = &given->fields[i];
        if (!tables_has_field(side, field))
            continue;
        const char *full_name = text_join(work->memory, given->name, ".", field->name);
        c_field *added = add_field(work, owner, field, full_name, field->offsets);
        added->is_direct = true;
        spell_stem(work, &added->stem, nullptr, field->name);
    }
    resolve_collisions(work);
    plan_component_calls(work, owner, given);
    plan_blocks(work, owner, given->blocks);
    if (!work->side->is_client)
        mark_restated(work, given);
}

/* ---- Entities ---- */

static void plan_instances(planner *work, c_owner *owner, const model_layout *layout)
{
    owner->instances = ARENA_ARRAY(work->memory, c_instance, layout->instance_count);
    for (uint32_t i = 0; i < layout->instance_count; i++) {
        const model_instance *given = layout->instances[i];
        if (!tables_has_component(work->side->tables, given->component))
            continue;
        c_instance *instance = &owner->instances[owner->instance_count++];
        instance->source = given;
        instance->component = work->side->component_by_index[given->component->index];
        instance->stem = given->is_slot ? c_word_of_field(work->speller, given->name)
                                        : c_word_of_type(work->speller, given->name);
        instance->origin = (c_origin){given->name, given->where, &owner->origin};
        VEC_PUSH(work->memory, work->words, &instance->stem);
    }
    resolve_collisions(work);
}

/* Properties and methods come in the order of their instances, so `*at` only moves on. */
static const c_instance *find_instance(const c_owner *owner, const model_instance *given,
                                       uint32_t *at)
{
    while (given && owner->instances[*at].source != given)
        ++*at;
    return given ? &owner->instances[*at] : nullptr;
}

static void plan_properties(planner *work, c_owner *owner, const model_layout *layout)
{
    owner->fields = ARENA_ARRAY(work->memory, c_field, owner->row->layout->property_count);
    for (uint32_t i = 0, at = 0; i < layout->property_count; i++) {
        const model_property *given = layout->properties[i];
        if (!tables_has_field(work->side->tables, given->field))
            continue;
        c_field *field = add_field(work, owner, given->field, given->name, given->offsets);
        field->property = given;
        field->is_direct = !given->instance;
        spell_stem(work, &field->stem, find_instance(owner, given->instance, &at),
                   given->field->name);
    }
    resolve_collisions(work);
}

static void plan_calls(planner *work, c_owner *owner, const model_layout *layout)
{
    owner->calls = ARENA_ARRAY(work->memory, c_call, layout->method_count);
    for (uint32_t i = 0, at = 0; i < layout->method_count; i++) {
        const model_call *given = layout->methods[i];
        if (!tables_has_method(work->side->tables, given->method))
            continue;
        c_call *call = add_call(work, owner, given->method, given->name);
        call->source = given;
        spell_stem(work, &call->stem, find_instance(owner, given->instance, &at),
                   given->method->name);
    }
    resolve_collisions(work);
}

static void plan_layout(planner *work, c_owner *owner)
{
    const model_layout *layout = tables_layout_of(work->side->tables, owner->entity);
    plan_instances(work, owner, layout);
    plan_properties(work, owner, layout);
    plan_calls(work, owner, layout);
    plan_blocks(work, owner, layout->blocks);
}

static bool is_planned(const c_plan *plan, const ent_type *table)
{
    return !table || c_type_of(plan, tables_type_of(table)->source);
}

/* The header defines every type before the first entity. */
static bool brings_new_type(const c_plan *plan, const ent_layout *layout)
{
    for (uint32_t i = 0; i < layout->property_count; i++)
        if (!is_planned(plan, layout->properties[i].type))
            return true;
    for (uint32_t i = 0; i < layout->method_count; i++)
        if (!is_planned(plan, layout->methods[i].arguments) ||
            !is_planned(plan, layout->methods[i].reply))
            return true;
    return false;
}

static void plan_entity(planner *work, uint32_t index, bool has_child)
{
    const tables *side = work->side->tables;
    const model_entity *given = side->entities[index];
    c_owner *owner = &work->side->entities[index];
    start_owner(work, owner, given->name, given->where);
    owner->doc = given->doc;
    owner->entity = given;
    owner->row = side->schema.types[index];
    if (owner->row->parent)
        owner->parent = &work->side->entities[owner->row->parent->index];
    if (owner->parent && tables_layout_of(side, given)->owner != given)
        owner->layout_owner = owner->parent->layout_owner;
    else if (has_child || brings_new_type(work->plan, owner->row->layout))
        plan_layout(work, owner);
    else
        owner->is_deferred = true;
}

void c_plan_open_entity(c_plan *plan, c_side *side, c_owner *entity, arena *scratch)
{
    if (!entity->is_deferred)
        return;
    c_speller speller = plan->speller;
    speller.memory = scratch;
    planner work = {.plan = plan, .side = side, .memory = scratch, .speller = &speller};
    plan_layout(&work, entity);
    plan->speller.scope = speller.scope; /* its room is used again */
}

void c_plan_close_entity(c_owner *entity)
{
    if (!entity->is_deferred)
        return;
    memset(entity->blocks, 0, sizeof entity->blocks);
    entity->field_count = entity->instance_count = entity->call_count = 0;
}

void c_plan_side(c_plan *plan, c_side *side)
{
    planner work = {.plan = plan, .side = side, .memory = plan->memory, .speller = &plan->speller};
    const ent_schema *rows = &side->tables->schema;
    side->components = ARENA_ARRAY(plan->memory, c_owner, rows->component_count);
    side->entities = ARENA_ARRAY(plan->memory, c_owner, rows->type_count);
    side->component_by_index = ARENA_ARRAY(plan->memory, c_owner *, plan->schema->component_count);
    for (uint32_t i = 0; i < rows->component_count; i++)
        plan_component(&work, &side->components[i], side->tables->components[i]);
    bool *has_child = ARENA_ARRAY(plan->memory, bool, rows->type_count);
    for (uint32_t i = 0; i < rows->type_count; i++)
        if (rows->types[i]->parent)
            has_child[rows->types[i]->parent->index] = true;
    for (uint32_t i = 0; i < rows->type_count; i++)
        plan_entity(&work, i, has_child[i]);
}
