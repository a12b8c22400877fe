/* The header's components and entities: handles, blocks, constants and the functions around them.
 * A client's are the same, less everything that writes. */
#include "emit/c/owners.h"

#include "emit/c/accessors.h"
#include "emit/c/calls.h"
#include "emit/c/header.h"
#include "emit/c/types.h"
#include "emit/c/watchers.h"

#include <entdef/codec.h>

typedef struct section {
    c_writer *out;
    const c_plan *plan;
    const c_side *side;
    const c_owner *owner;
    arena *scratch; /* for the values of holes */
} section;

static const char *const body_constants[] = {"BASE", "CELL", "BLOCK"};

/* A hole that many templates use is filled in once, which saves a large schema much time. */
static void set_filled(const section *at, const char *hole, const char *pattern)
{
    buffer *text = &at->out->base.text;
    size_t start = text->size;
    template_put(&at->out->base, pattern);
    c_set(at->out, hole, arena_copy(at->scratch, text->bytes + start, text->size - start));
    buffer_truncate(text, start);
}

static void enter_body(const section *at, model_body body)
{
    const char *memory = body == MODEL_BASE ? "self.part.base" : "self.part.block";
    if (at->owner->entity)
        memory = body == MODEL_BASE ? "ent_at(self, $at)" : "ent_at(self, ENT_BLOCK_AT)";
    c_set_template(at->out, "memory", memory);
    c_set(at->out, "body", c_body_word(body));
    c_set(at->out, "BODY", body_constants[body]);
    c_set(at->out, "block", at->owner->blocks[body].name);
    c_set_number(at->out, "at", at->owner->entity ? at->owner->row->layout->base_at : 0);
    set_filled(at, "read", "$owner_read_$body(self)");
    set_filled(at, "opening",
               "{\n"
               "    $block *block = ($block *)$memory;\n"
               "    if (!ent_has_body($entity, ENT_SIDE_$BODY))\n"
               "        return ENT_ERR_READ_ONLY;\n");
}

static void put_structs(const section *at)
{
    for (model_body body = MODEL_BASE; body < MODEL_BODY_COUNT; body++) {
        const c_block *block = &at->owner->blocks[body];
        if (!block->name)
            continue;
        C_PUT(at->out, "\ntypedef struct `$block` {\n", "block", block->name);
        for (uint32_t i = 0; i < block->member_count; i++)
            c_put_member(at->out, &block->members[i]);
        c_put(at->out, "} $block;\n");
    }
}

/* ---- Constants ---- */

static void put_constant(c_writer *out, const char *kind, const char *stem, int64_t value)
{
    c_set_number(out, "value", value);
    c_set(out, "KIND", kind);
    c_set(out, "STEM", stem);
    c_put(out, "    `$OWNER_$KIND_$STEM` = $value,\n");
}

#define PAIR(first, second) \
    "    `$OWNER_" first "_$STEM` = $index, `$OWNER_" second "_$STEM` = $value,\n"

static void put_field_constants(const section *at, uint32_t bit)
{
    const c_field *field = &at->owner->fields[bit];
    c_writer *out = at->out;
    out->origin = &field->origin;
    c_set(out, "STEM", field->stem.upper);
    c_set_number(out, "index", bit);
    c_set_number(out, "value", field->offset);
    c_put(out, at->side->is_client ? PAIR("ALIAS", "OFFSET") : PAIR("BIT", "OFFSET"));
    if (at->side->is_client || !at->owner->entity)
        return;
    const ent_property *row = &at->owner->row->layout->properties[bit];
    c_set_number(out, "index", row->utype);
    c_set_number(out, "value", row->alias);
    c_put(out, row->alias == ENT_NO_ALIAS ? "    `$OWNER_UTYPE_$STEM` = $index,\n"
                                          : PAIR("UTYPE", "ALIAS"));
}

static void put_call_constants(const section *at, const c_call *call)
{
    static const char *const kinds[][3] = {
        [ENT_SIDE_BASE] = {"BASE_METHOD", "BASE_UTYPE", "BASE_ALIAS"},
        [ENT_SIDE_CELL] = {"CELL_METHOD", "CELL_UTYPE", "CELL_ALIAS"},
        [ENT_SIDE_CLIENT] = {"CLIENT_METHOD", "CLIENT_UTYPE", "CLIENT_ALIAS"},
    };
    const char *const *kind = kinds[call->method->side];
    at->out->origin = &call->origin;
    c_put_comment(at->out, "    ", call->method->doc);
    if (!at->side->is_client) {
        put_constant(at->out, kind[0], call->stem.upper, call->source->index);
        put_constant(at->out, kind[1], call->stem.upper, call->source->utype);
    }
    if (call->source->alias != ENT_NO_ALIAS)
        put_constant(at->out, kind[2], call->stem.upper, call->source->alias);
}

static void put_type_constants(const section *at)
{
    const ent_entity_type *row = at->owner->row;
    if (!at->side->is_client)
        put_constant(at->out, "TYPE", "ID", row->id);
    if (row->alias != ENT_NO_ALIAS)
        put_constant(at->out, "TYPE", "ALIAS", row->alias);
}

static void put_max_sizes(const section *at)
{
    static const char *const audiences[] = {"ALL",   "BASE",   "CELL", "GHOSTS",
                                            "OWNER", "OTHERS", "SAVED"};
    for (ent_audience audience = 0; audience < ENT_AUDIENCE_COUNT; audience++) {
        if (at->side->is_client && audience != ENT_AUDIENCE_OWNER &&
            audience != ENT_AUDIENCE_OTHERS)
            continue;
        uint64_t size = ent_layout_max_wire_size(at->owner->row->layout, audience);
        if (size <= INT32_MAX)
            put_constant(at->out, "MAX_BYTES", audiences[audience], (int64_t)size);
    }
}

static void put_constants(const section *at)
{
    const c_owner *owner = at->owner;
    if (!owner->entity && !owner->field_count)
        return;
    c_put(at->out, "\n#ifndef ENT_OMIT_CONSTANTS\nenum {\n");
    if (owner->entity) {
        put_type_constants(at);
        put_max_sizes(at);
        if (owner->blocks[MODEL_BASE].name)
            put_constant(at->out, "BASE", "AT", owner->row->layout->base_at);
    }
    for (model_body body = MODEL_BASE; body < MODEL_BODY_COUNT; body++)
        if (owner->blocks[body].name)
            put_constant(at->out, body_constants[body], "SIZE", owner->blocks[body].size);
    for (uint32_t i = 0; i < owner->field_count; i++)
        put_field_constants(at, i);
    for (uint32_t i = 0; owner->entity && i < owner->call_count; i++)
        put_call_constants(at, &owner->calls[i]);
    c_put(at->out, "};\n");
    at->out->origin = &owner->origin;
    for (model_body body = MODEL_BASE; body < MODEL_BODY_COUNT; body++)
        if (owner->blocks[body].name)
            C_PUT(at->out, "ENT_STATIC_ASSERT(sizeof($block) == $OWNER_$BODY_SIZE);\n", "block",
                  owner->blocks[body].name, "BODY", body_constants[body]);
    c_put(at->out, "#endif\n");
}

/* ---- Functions ---- */

/* The farthest ancestor whose accessors for the field also suit the owner; or else the owner. */
static const c_owner *accessor_owner(const c_owner *owner, uint32_t bit)
{
    for (const c_owner *parent = c_embedded_parent(owner);
         parent && bit < parent->field_count && !parent->fields[bit].is_restated;
         parent = c_embedded_parent(parent))
        owner = parent;
    return owner;
}

static void put_field(const section *at, uint32_t bit)
{
    const c_field *field = &at->owner->fields[bit];
    const c_owner *ancestor = accessor_owner(at->owner, bit);
    c_editor editor = {at->out, at->plan, ancestor != at->owner};
    if (!bit || field->body != field[-1].body)
        enter_body(at, field->body);
    if (editor.is_inherited) {
        c_enter_ancestor(at->out, ancestor);
        c_set(at->out, "upstem", ancestor->fields[bit].stem.lower);
    }
    at->out->origin = &field->origin;
    c_set(at->out, "stem", field->stem.lower);
    c_set(at->out, "path", field->path);
    c_put_text(at->out, "\n");
    c_put_comment(at->out, "", field->doc);
    c_put_getters(&editor, field);
    c_set_number(at->out, at->owner->entity ? "bit" : "index", bit);
    c_put_timed_getter(at->out, field, at->side->is_client);
    if (!at->side->is_client)
        c_put_setters(&editor, field);
}

static void put_fields(const section *at)
{
    for (model_body body = MODEL_BASE; body < MODEL_BODY_COUNT; body++) {
        if (!at->owner->blocks[body].name)
            continue;
        enter_body(at, body);
        c_put(at->out, "static inline const $block *`$owner_read_$body`($reader)\n"
                       "{ return (const $block *)$memory; }\n");
    }
    const c_owner *parent = c_embedded_parent(at->owner);
    uint32_t inherited = parent && parent->entity ? parent->field_count : 0;
    c_put(at->out, inherited ? "\n#ifndef ENT_OMIT_INHERITED" : "");
    for (uint32_t i = 0; i < at->owner->field_count; i++) {
        put_field(at, i);
        if (i + 1 == inherited)
            c_put(at->out, "#endif /* ENT_OMIT_INHERITED */\n");
    }
}

static void put_upcasts(const section *at)
{
    static const char of_entity[] = "static inline $parent *`$owner_as_$word`($reader)\n"
                                    "{ return ($parent *)self; }\n";
    static const char of_component[] = "static inline $parent `$owner_as_$word`($reader)\n"
                                       "{ $parent handle = {self.part}; return handle; }\n";
    for (const c_owner *parent = at->owner->parent; parent; parent = parent->parent) {
        c_enter_ancestor(at->out, parent);
        c_put(at->out, at->owner->entity ? of_entity : of_component);
    }
}

static void put_component(const section *at)
{
    c_put(at->out, "typedef struct `$owner` { ent_part part; } $owner;\n"
                   "extern const ent_component `$owner_component`;\n");
    put_structs(at);
    put_constants(at);
    set_filled(at, "self", "$owner self");
    set_filled(at, "reader", "$self");
    c_set(at->out, "entity", "self.part.entity");
    c_set_template(at->out, "bit", "self.part.first_bit + $index");
    c_put(at->out,
          "\n"
          "static inline $owner `$owner_of`(const ent_entity *entity, uint32_t nth)\n"
          "{ $owner handle = {ent_entity_part(entity, &$owner_component, nth)}; return handle; }\n"
          "static inline ent_entity *`$owner_entity`($self)\n"
          "{ return self.part.entity; }\n");
    put_upcasts(at);
    put_fields(at);
}

static void put_instance(const section *at, uint32_t index)
{
    const c_instance *instance = &at->owner->instances[index];
    model_body main = at->side->is_client ? MODEL_CLIENT : MODEL_CELL;
    c_writer *out = at->out;
    out->origin = &instance->origin;
    c_put_comment(out, "", instance->source->doc);
    C_PUT(out,
          "static inline $type `$owner_part_$stem`($reader)\n"
          "{ $type handle = {{(ent_entity *)self, ",
          "type", instance->component->name, "stem", instance->stem.lower);
    const ent_instance *row = &at->owner->row->layout->instances[index];
    c_set_number(out, "at", row->block_at);
    c_put(out, instance->paths[main] ? "ent_at(self, $at), " : "NULL, ");
    c_set_number(out, "at", row->base_at);
    c_put(out, instance->paths[MODEL_BASE] ? "ent_at(self, $at), " : "NULL, ");
    c_set_number(out, "value", row->first_bit);
    c_set_number(out, "index", row->first_method);
    c_put(out, "$value, $index}}; return handle; }\n");
}

/* What a prefab has too. */
static void put_type_functions(const section *at)
{
    c_put(at->out, "\n");
    if (!at->side->is_client)
        c_put(at->out, "static inline $owner *`$owner_create`(ent_world *world)\n"
                       "{ return ($owner *)ent_entity_create(world, &$owner_entity_type); }\n");
    c_put(at->out,
          "static inline $owner *`$owner_from`(const ent_entity *entity)\n"
          "{\n"
          "    if (!entity || !ent_entity_type_is(entity->type, &$owner_entity_type))\n"
          "        return NULL;\n"
          "    return ($owner *)entity;\n"
          "}\n"
          "static inline $owner *`$owner_find`(const ent_world *world, ent_id id)\n"
          "{ return $owner_from(ent_world_find(world, id)); }\n"
          "static inline $owner *`$owner_next`(const ent_world *world, const $owner *previous)\n"
          "{ return ($owner *)ent_world_next(world, &$owner_entity_type, "
          "(const ent_entity *)previous); }\n");
}

static void put_handle_functions(const section *at)
{
    if (!at->side->is_client)
        c_put(at->out, "static inline ent_status `$owner_destroy`($self)\n"
                       "{ return ent_entity_destroy($entity); }\n");
    c_put(at->out, "static inline ent_entity *`$owner_entity`($reader)\n"
                   "{ return $entity; }\n"
                   "static inline ent_id `$owner_id`($reader)\n"
                   "{ return self ? ((const ent_entity *)self)->id : 0; }\n");
}

static void put_serializers(const section *at)
{
    static const char encoder[] =
        "static inline ent_status `$owner_encode$which`($reader, "
        "ent_audience audience, ent_writer *out)\n"
        "{ return ent_encode$which((const ent_entity *)self, audience, out); }\n";
    static const char decoder[] = "static inline ent_status `$owner_decode$which`($self, "
                                  "ent_audience audience, ent_reader *in)\n"
                                  "{ return ent_decode$which($entity, audience, in); }\n";
    at->out->origin = &at->owner->origin;
    if (!at->side->is_client) {
        C_PUT(at->out, encoder, "which", "");
        C_PUT(at->out, encoder, "which", "_dirty");
    }
    C_PUT(at->out, decoder, "which", "");
    C_PUT(at->out, decoder, "which", "_dirty");
}

static void put_entity(const section *at)
{
    c_put(at->out, "typedef struct `$owner` $owner;\n"
                   "extern const ent_entity_type `$owner_entity_type`;\n");
    put_structs(at);
    put_constants(at);
    set_filled(at, "self", "$owner *self");
    set_filled(at, "reader", "const $self");
    c_set(at->out, "entity", "(ent_entity *)self");
    put_type_functions(at);
    put_handle_functions(at);
    put_upcasts(at);
    put_fields(at);
    c_put(at->out, "\n");
    for (uint32_t i = 0; i < at->owner->instance_count; i++)
        put_instance(at, i);
    put_serializers(at);
}

static void put_prefab(const section *at)
{
    C_PUT(at->out,
          "typedef $parent `$owner`;\n"
          "extern const ent_entity_type `$owner_entity_type`;\n"
          "\n"
          "#ifndef ENT_OMIT_CONSTANTS\n"
          "enum {\n",
          "parent", at->owner->layout_owner->name);
    put_type_constants(at);
    c_put(at->out, "};\n#endif\n");
    put_type_functions(at);
}

void c_put_owner(c_writer *out, const c_plan *plan, const c_side *side, const c_owner *owner)
{
    arena scratch = {};
    const section *at = &(section){out, plan, side, owner, &scratch};
    bool is_prefab = owner->layout_owner != owner;
    c_enter_owner(at->out, owner);
    C_PUT(at->out, "\n/* ---- $kind $name$where ---- */\n\n", "kind",
          !owner->entity ? "Component"
          : is_prefab    ? "Prefab"
                         : "Entity",
          "where", at->side->is_client ? ", on a client" : "");
    c_put_comment(at->out, "", owner->doc);
    if (!owner->entity)
        put_component(at);
    else if (is_prefab)
        put_prefab(at);
    else
        put_entity(at);
    c_put_calls(at->out, at->plan, at->side, owner);
    if (side->is_client)
        c_put_watchers(out, owner);
    arena_fini(&scratch);
}

void c_put_components(c_writer *out, const c_plan *plan, const c_side *side)
{
    c_enter_side(out, side);
    for (uint32_t i = 0; i < side->tables->schema.component_count; i++)
        c_put_owner(out, plan, side, &side->components[i]);
}
