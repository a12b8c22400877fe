/* The compiled tables equal those built in memory, down to every default value. */
#include "awkward.h"
#include "sema/load.h"
#include "skirmish.h"
#include "suite.h"
#include "tables/tables.h"
#include "value/tables.h"
#include "visibility.h"

#define SAME(member) ck_assert(a->member == b->member)
#define SAME_TEXT(member) ck_assert_pstr_eq(a->member, b->member)
#define SAME_BYTES(member, size) ck_assert(memcmp(a->member, b->member, size) == 0)

static void same_value(const ent_type *type, const char *a, const char *b);

static void same_items(const ent_type *item, const char *a, const char *b, uint32_t count)
{
    for (size_t i = 0; i < count; i++)
        same_value(item, a + i * item->size, b + i * item->size);
}

/* Text, bytes, lists and maps all have this form. */
static void same_pooled(const ent_type *type, const ent_list *a, const ent_list *b)
{
    SAME(count);
    ck_assert(a->capacity == 0 && b->capacity == 0);
    if (type->item)
        same_items(type->item, a->items, b->items, a->count);
    else if (a->count || type->kind == ENT_KIND_STR)
        SAME_BYTES(items, a->count + (type->kind == ENT_KIND_STR));
}

static void same_value(const ent_type *type, const char *a, const char *b)
{
    if (!(type->flags & ENT_TYPE_POOLED)) {
        ck_assert_mem_eq(a, b, type->size);
    } else if (type->kind == ENT_KIND_ARRAY) {
        same_items(type->item, a, b, type->count);
    } else if (type->kind == ENT_KIND_OPTIONAL) {
        ck_assert(*a == *b);
        same_items(type->item, a + type->item->align, b + type->item->align, *a != 0);
    } else if (type->members) {
        bool is_variant = type->kind == ENT_KIND_VARIANT;
        ck_assert(!is_variant || memcmp(a, b, 2) == 0);
        for (uint32_t i = 0; i < type->member_count; i++) {
            const ent_member *member = &type->members[i];
            if (member->type && (!is_variant || i == *(const uint16_t *)a))
                same_value(member->type, a + member->offset, b + member->offset);
        }
    } else {
        same_pooled(type, (const ent_list *)a, (const ent_list *)b);
    }
}

static void same_type(const ent_type *a, const ent_type *b);

static void same_member(const ent_member *a, const ent_member *b)
{
    SAME_TEXT(name);
    SAME_TEXT(was);
    SAME(offset);
    SAME(value.u);
    same_type(a->type, b->type);
}

static void same_type(const ent_type *a, const ent_type *b)
{
    ck_assert(!a == !b);
    if (!a || !b)
        return;
    SAME(kind);
    SAME(scalar);
    SAME(flags);
    SAME(align);
    SAME(size);
    SAME(count);
    SAME(member_count);
    SAME(min.u);
    SAME(max.u);
    SAME(step);
    SAME_TEXT(name);
    same_type(a->item, b->item);
    for (uint32_t i = 0; i < a->member_count; i++)
        same_member(&a->members[i], &b->members[i]);
    ck_assert(!a->fallbacks == !b->fallbacks);
    if (a->fallbacks && b->fallbacks)
        SAME_BYTES(fallbacks, a->member_count * sizeof *a->fallbacks);
    ck_assert(!a->defaults == !b->defaults);
    if (a->defaults && b->defaults)
        same_value(a, a->defaults, b->defaults);
}

static void same_property(const ent_property *a, const ent_property *b)
{
    SAME_TEXT(name);
    SAME_TEXT(was);
    SAME(at);
    SAME(utype);
    SAME(alias);
    SAME(flags);
    SAME(threshold);
    SAME(rate);
    SAME(group);
    same_type(a->type, b->type);
}

static void same_method(const ent_method *a, const ent_method *b)
{
    SAME_TEXT(name);
    SAME_TEXT(was);
    SAME(utype);
    SAME(alias);
    SAME(side);
    SAME(flags);
    same_type(a->arguments, b->arguments);
}

static void same_component(const ent_component *a, const ent_component *b)
{
    for (; a && b; a = a->parent, b = b->parent) {
        SAME_TEXT(name);
        SAME_TEXT(was);
        SAME(property_count);
        SAME(block_size);
        SAME(base_size);
        ck_assert(!a->properties == !b->properties);
        for (uint32_t i = 0; a->properties && b->properties && i < a->property_count; i++) {
            const ent_property *row = &a->properties[i];
            bool is_base = row->flags & ENT_PROPERTY_BASE;
            same_property(row, &b->properties[i]);
            same_value(row->type, ent_at(is_base ? a->base_defaults : a->block_defaults, row->at),
                       ent_at(is_base ? b->base_defaults : b->block_defaults, row->at));
        }
    }
    ck_assert(!a && !b);
}

static void same_layout(const ent_layout *a, const ent_layout *b)
{
    SAME_TEXT(name);
    SAME(property_count);
    SAME(method_count);
    SAME(instance_count);
    SAME(mask_words);
    SAME(block_size);
    SAME(base_size);
    SAME(base_at);
    SAME(key_count);
    for (uint32_t i = 0; i < a->key_count; i++) {
        SAME(keys[i].bit);
        SAME(keys[i].kind);
    }
    SAME_BYTES(audiences, sizeof(uint64_t) * ENT_AUDIENCE_COUNT * a->mask_words);
    for (uint32_t i = 0; i < a->property_count; i++)
        same_property(&a->properties[i], &b->properties[i]);
    for (uint32_t i = 0; i < a->method_count; i++)
        same_method(&a->methods[i], &b->methods[i]);
    for (uint32_t i = 0; i < a->instance_count; i++) {
        SAME_TEXT(instances[i].name);
        SAME(instances[i].first_method);
        SAME(instances[i].method_count);
        SAME(instances[i].block_at);
        SAME(instances[i].base_at);
        SAME(instances[i].first_bit);
        same_component(a->instances[i].component, b->instances[i].component);
    }
}

static const char *default_of(const ent_entity_type *type, const ent_property *property)
{
    if (property->at < 0)
        return (const char *)type->base_defaults + (property->at - type->layout->base_at);
    return (const char *)type->block_defaults + (property->at - ENT_BLOCK_AT);
}

static void same_entity_type(const ent_entity_type *a, const ent_entity_type *b)
{
    SAME_TEXT(name);
    SAME_TEXT(was);
    SAME(level_count);
    SAME(index);
    SAME(id);
    SAME(alias);
    SAME(visibility.group);
    SAME(visibility.shown_to);
    SAME(visibility.hidden);
    SAME(visibility.is_global);
    SAME(visibility.view);
    SAME(visibility.priority);
    ck_assert_int_eq(a->parent ? a->parent->index : -1, b->parent ? b->parent->index : -1);
    same_layout(a->layout, b->layout);
    for (uint32_t i = 0; i < a->level_count; i++) {
        SAME_TEXT(levels[i].name);
        SAME(levels[i].radius);
        SAME(levels[i].hysteresis);
        SAME(levels[i].rate);
        ck_assert(!a->levels[i].mask == !b->levels[i].mask);
        if (a->levels[i].mask && b->levels[i].mask)
            SAME_BYTES(levels[i].mask, sizeof(uint64_t) * a->layout->mask_words);
    }
    for (uint32_t i = 0; i < a->layout->property_count; i++) {
        const ent_property *property = &a->layout->properties[i];
        same_value(property->type, default_of(a, property), default_of(b, property));
    }
}

static void same_schema(const ent_schema *a, const ent_schema *b)
{
    SAME(tables_version);
    SAME(is_client);
    SAME(type_count);
    SAME(component_count);
    SAME(fingerprint);
    SAME(key_kind_count);
    for (uint32_t i = 0; i < a->key_kind_count; i++) {
        SAME_TEXT(key_kinds[i].name);
        SAME(key_kinds[i].is_ref);
    }
    SAME(variant_count);
    for (uint32_t i = 0; i < a->variant_count; i++)
        same_type(a->variants[i], b->variants[i]);
    SAME_TEXT(name);
    for (uint32_t i = 0; i < a->type_count; i++)
        same_entity_type(a->types[i], b->types[i]);
    for (uint32_t i = 0; i < a->component_count; i++)
        same_component(a->components[i], b->components[i]);
}

static const struct {
    const char *path;
    const ent_schema *server;
    const ent_schema *client;
} schemas[] = {
    {"tests/emit/kinds.def", &kinds_schema, &kinds_client_schema},
    {"tests/emit/awkward.def", &awkward_schema, &awkward_client_schema},
    {"tests/simulation/visibility.def", &visibility_schema, &visibility_client_schema},
    {"schemas/skirmish.def", &skirmish_schema, &skirmish_client_schema},
};

START_TEST(compiled_tables_equal_those_in_memory)
{
    arena memory = {};
    diagnostics errors;
    diag_init(&errors, &memory);
    const model *loaded =
        model_load(&(load_request){.paths = &schemas[_i].path, .path_count = 1}, &errors);
    ck_assert_ptr_nonnull(loaded);
    const ent_schema *server = schemas[_i].server, *client = schemas[_i].client;
    same_schema(server, &tables_build(&memory, loaded, server->name, false)->schema);
    same_schema(client, &tables_build(&memory, loaded, server->name, true)->schema);
    ck_assert(server->fingerprint == client->fingerprint);
    ck_assert(server->fingerprint == ent_schema_fingerprint(server, &(ent_allocator){}));
    ck_assert(client->fingerprint == ent_schema_fingerprint(client, &(ent_allocator){}));
    arena_fini(&memory);
}
END_TEST

START_TEST(masks_follow_audiences_and_levels)
{
    const ent_entity_type *type = &kinds_thing_entity_type;
    const ent_layout *layout = type->layout;
    ck_assert(ent_mask_has(ent_layout_mask(layout, ENT_AUDIENCE_OWNER), KINDS_THING_BIT_ITEMS));
    ck_assert(ent_mask_has(ent_layout_mask(layout, ENT_AUDIENCE_BASE), KINDS_THING_BIT_ITEMS));
    ck_assert(!ent_mask_has(ent_layout_mask(layout, ENT_AUDIENCE_OTHERS), KINDS_THING_BIT_ITEMS));
    ck_assert_int_eq(type->level_count, 3);
    ck_assert(type->levels[1].radius == 50.5F && type->levels[1].hysteresis == 2);
    for (int level = 0; level < 3; level++) {
        const uint64_t *mask = type->levels[level].mask;
        ck_assert(ent_mask_has(mask, KINDS_THING_BIT_FLAG) == (level == 0));
        ck_assert(ent_mask_has(mask, KINDS_THING_BIT_RATIO) == (level <= 1));
        ck_assert(ent_mask_has(mask, KINDS_THING_BIT_NAME));
        ck_assert(!ent_mask_has(mask, KINDS_THING_BIT_QUESTS));
    }
}
END_TEST

START_TEST(a_clients_tables_leave_the_servers_out)
{
    const ent_entity_type *thing = &kinds_client_thing_entity_type;
    ck_assert_ptr_null(ent_schema_find_type(&kinds_client_schema, "Root"));
    ck_assert_ptr_null(thing->parent);
    ck_assert_ptr_eq(kinds_client_ghost_entity_type.layout, thing->layout);
    ck_assert_ptr_null(ent_layout_find_property(thing->layout, "root")->type->name);
    ck_assert_str_eq(ent_layout_find_property(thing->layout, "friend")->type->name, "Thing");
    ck_assert_uint_eq(thing->layout->instance_count, 1);
    ck_assert_uint_eq(thing->layout->method_count, 2);
    ck_assert_str_eq(thing->layout->methods[KINDS_CLIENT_THING_CELL_ALIAS_JUMP].name, "jump");
    ck_assert(!thing->id && thing->levels[0].radius == 0 && !thing->layout->properties[0].utype);
    ck_assert_ptr_null(kinds_client_open_component.parent);
    ck_assert_ptr_eq(kinds_client_frail_component.parent, &kinds_client_health_component);

    const ent_method *jump = &kinds_thing_entity_type.layout->methods[KINDS_THING_CELL_METHOD_JUMP];
    ck_assert_uint_eq(jump->utype, KINDS_THING_CELL_UTYPE_JUMP);
    ck_assert_uint_eq(jump->arguments->size, sizeof(kinds_thing_cell_jump_args));
}
END_TEST

TCase *tables_case()
{
    TCase *tests = tcase_create("tables");
    tcase_add_loop_test(tests, compiled_tables_equal_those_in_memory, 0, COUNT_OF(schemas));
    tcase_add_test(tests, masks_follow_audiences_and_levels);
    tcase_add_test(tests, a_clients_tables_leave_the_servers_out);
    return tests;
}
