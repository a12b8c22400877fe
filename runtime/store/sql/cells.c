/* The form of each kind of value in a column. */
#include "cells.h"

#include "value/value.h"

#include <math.h>

#define F32_EXPONENT UINT32_C(0x7f800000)
#define F32_FRACTION UINT32_C(0x007fffff)
#define F64_EXPONENT UINT64_C(0x7ff0000000000000)

/* The fraction bits that a double has beyond a float's. */
enum {
    EXTRA_FRACTION_BITS = 29
};

static bool is_json(const ent_type *type)
{
    const ent_type *held = ent_type_held(type);
    return ent_type_is_composite(held) || (held != type && held->kind == ENT_KIND_VECTOR);
}

const ent_type ent_space_type = {
    .kind = ENT_KIND_U32, .scalar = ENT_KIND_U32, .size = sizeof(uint32_t)};

ent_cell_kind ent_cell_kind_of(const ent_type *type)
{
    uint8_t kind = ent_type_held(type)->kind;
    if (is_json(type) || kind == ENT_KIND_STR || kind == ENT_KIND_ENUM)
        return ENT_CELL_TEXT;
    if (ent_kind_is_float(kind) || kind == ENT_KIND_VECTOR)
        return ENT_CELL_FLOAT;
    return kind == ENT_KIND_BYTES ? ENT_CELL_BYTES
           : kind == ENT_KIND_U64 ? ENT_CELL_UNSIGNED
                                  : ENT_CELL_INTEGER;
}

/* ---- Writing ---- */

/* A processor would set the quiet bit of a NaN on the way, so that one is widened by hand. */
static ent_cell cell_of_f32(const void *value)
{
    uint32_t bits = (uint32_t)ent_scalar_load(value, 4);
    ent_cell cell = {.kind = ENT_CELL_FLOAT};
    if ((bits & ~(UINT32_C(1) << 31)) > F32_EXPONENT)
        cell.number.u = (uint64_t)(bits >> 31) << 63 | F64_EXPONENT |
                        (uint64_t)(bits & F32_FRACTION) << EXTRA_FRACTION_BITS;
    else
        cell.number.f = *(const float *)value;
    return cell;
}

static ent_cell cell_of_string(const ent_type *type, ent_bytes content)
{
    return (ent_cell){.kind = type->kind == ENT_KIND_STR ? ENT_CELL_TEXT : ENT_CELL_BYTES,
                      .size = content.size,
                      .data = content.data};
}

static ent_cell null_cell(const ent_type *type)
{
    return (ent_cell){.kind = (uint8_t)ent_cell_kind_of(type), .state = ENT_CELL_NULL};
}

static ent_cell cell_of_leaf(const ent_type *type, const void *value)
{
    switch (type->kind) {
    case ENT_KIND_F32:
        return cell_of_f32(value);
    case ENT_KIND_F64:
        return (ent_cell){.kind = ENT_CELL_FLOAT, .number.u = ent_scalar_load(value, 8)};
    case ENT_KIND_U64:
        return (ent_cell){.kind = ENT_CELL_UNSIGNED, .number.u = ent_scalar_load(value, 8)};
    case ENT_KIND_STR:
    case ENT_KIND_BYTES:
        return cell_of_string(type, ent_string_view(type, value));
    case ENT_KIND_ENUM: {
        const ent_member *member = ent_enum_member(type, ent_integer_load(type, value));
        return member ? ent_text_cell(member->name) : null_cell(type);
    }
    default:
        return ent_integer_cell(ent_integer_load(type, value).u);
    }
}

ent_cell ent_cell_of_scalar(const ent_type *type, const void *value)
{
    if (ent_is_null(type, value))
        return null_cell(type);
    return type->kind == ENT_KIND_OPTIONAL
               ? cell_of_leaf(type->item, ent_children_of(type, value).memory)
               : cell_of_leaf(type, value);
}

ent_cell ent_cell_of_key(const ent_type *type, const void *key)
{
    const ent_type *held = ent_type_held(type);
    if (held->kind != ENT_KIND_STR && held->kind != ENT_KIND_BYTES)
        return cell_of_leaf(held, key);
    const ent_slot *view = key;
    /* No field holds such text, and a database may take it for an error. */
    if (held->kind == ENT_KIND_STR && !ent_text_is_valid(view->items, view->count))
        return null_cell(type);
    return cell_of_string(held, ent_bytes_of(view->items, view->count));
}

bool ent_cells_are_equal(const ent_cell *a, const ent_cell *b)
{
    if (a->state != ENT_CELL_PRESENT || b->state != ENT_CELL_PRESENT)
        return false;
    if (a->kind == ENT_CELL_TEXT || a->kind == ENT_CELL_BYTES)
        return a->size == b->size && (!a->size || memcmp(a->data, b->data, a->size) == 0);
    return a->number.u == b->number.u || (a->kind == ENT_CELL_FLOAT && a->number.f == b->number.f);
}

uint64_t ent_cell_hash(const ent_cell *cell)
{
    if (cell->kind == ENT_CELL_TEXT || cell->kind == ENT_CELL_BYTES)
        return ent_fnv1a(cell->data, cell->size);
    bool is_zero = cell->kind == ENT_CELL_FLOAT && cell->number.f == 0;
    return ent_hash_step(ENT_HASH_START, is_zero ? 0 : cell->number.u);
}

/* `hash` is where it is filed, or where it would be. */
static uint32_t look_up(const ent_cell_set *set, const ent_cell *cell, uint64_t *hash)
{
    uint32_t number;
    *hash = ent_cell_hash(cell);
    while ((number = ent_table_get(&set->number_by_hash, *hash)) &&
           !ent_cells_are_equal(&set->cells.items[number - 1], cell))
        ++*hash;
    return number;
}

uint32_t ent_cell_set_find(const ent_cell_set *set, const ent_cell *cell)
{
    uint64_t hash;
    return cell->state == ENT_CELL_PRESENT ? look_up(set, cell, &hash) : 0;
}

uint32_t ent_cell_set_add(ent_cell_set *set, ent_heap *heap, ent_cell cell)
{
    uint64_t hash;
    uint32_t number = look_up(set, &cell, &hash);
    if (number || !ENT_RESERVE_MORE(heap, &set->cells, 1) ||
        !ent_table_reserve(&set->number_by_hash, heap, set->cells.count + 1))
        return number;
    set->cells.items[set->cells.count++] = cell;
    ent_table_put(&set->number_by_hash, hash, set->cells.count);
    return set->cells.count;
}

void ent_cell_set_fini(ent_cell_set *set, ent_heap *heap)
{
    ENT_RELEASE(heap, &set->cells);
    ent_table_fini(&set->number_by_hash, heap);
}

ent_status ent_json_cell(ent_database *db, const ent_type *type, const void *value, ent_cell *cell)
{
    ent_status status = ent_json_write(type, value, nullptr, &db->json);
    if (status)
        return ent_store_fail(&db->error, status, "%s", ent_status_text(status));
    char *text = ent_arena_alloc(&db->scratch, db->json.size);
    if (!text)
        return ent_store_fail_memory(&db->error);
    *cell = (ent_cell){.kind = ENT_CELL_TEXT,
                       .size = (uint32_t)db->json.size,
                       .data = memcpy(text, db->json.chars, db->json.size)};
    return ENT_OK;
}

ent_status ent_cells_of_value(ent_database *db, const ent_type *type, const void *value,
                              ent_cell *cells)
{
    if (type->kind == ENT_KIND_VECTOR) {
        for (uint32_t lane = 0; lane < type->count; lane++)
            cells[lane] = cell_of_f32((const float *)value + lane);
        return ENT_OK;
    }
    if (is_json(type) && !ent_is_null(type, value))
        return ent_json_cell(db, type, value, cells);
    *cells = ent_cell_of_scalar(type, value);
    return ENT_OK;
}

/* ---- Reading ---- */

static ent_status refuse(ent_database *db, const char *cause)
{
    return ent_store_fail(&db->error, ENT_ERR_MALFORMED, "%s", cause);
}

static ent_status refuse_status(ent_database *db, ent_status status)
{
    if (status == ENT_ERR_MEMORY)
        return ent_store_fail_memory(&db->error);
    return status ? refuse(db, ent_status_text(status)) : ENT_OK;
}

static ent_status require_present(ent_database *db, const ent_cell *cell)
{
    static const char *const causes[] = {"it is not a whole number",
                                         "it is not a whole number that fits u64",
                                         "it is not a number", "it is not text", "it is not bytes"};
    if (cell->state == ENT_CELL_PRESENT)
        return ENT_OK;
    return refuse(db, cell->state == ENT_CELL_NULL ? "it is NULL" : causes[cell->kind]);
}

static bool store_f32(void *value, ent_number number)
{
    if (!isnan(number.f)) {
        *(float *)value = (float)number.f;
        return isinf(number.f) || !isinf(*(float *)value);
    }
    uint32_t fraction = (uint32_t)(number.u >> EXTRA_FRACTION_BITS) & F32_FRACTION;
    ent_scalar_store(value, number.u >> 63 << 31 | F32_EXPONENT | fraction, 4);
    return fraction != 0;
}

static ent_status read_enum(ent_database *db, const ent_type *type, void *value,
                            const ent_cell *cell)
{
    ent_name_list members = ent_name_list_of_members(type);
    uint32_t index = ent_names_find(&db->names, &members, cell->data, false);
    if (index == members.count || strlen(cell->data) != cell->size)
        return ent_store_fail(&db->error, ENT_ERR_MALFORMED, "it is no member of %s", type->name);
    ent_scalar_store(value, type->members[index].value.u, type->size);
    return ENT_OK;
}

static ent_status read_number(ent_database *db, const ent_type *type, void *value,
                              const ent_cell *cells)
{
    bool fits = true;
    if (type->scalar == ENT_KIND_F32) {
        for (uint32_t lane = 0; lane < ent_type_lanes(type) && fits; lane++)
            fits = store_f32((float *)value + lane, cells[lane].number);
    } else {
        ent_scalar_store(value, cells->number.u, type->size);
        fits = ent_integer_load(type, value).u == cells->number.u;
    }
    return fits && ent_scalar_is_valid(type, value) ? ENT_OK : refuse(db, "it is out of range");
}

ent_status ent_value_of_json(ent_database *db, const ent_type *type, void *value,
                             const ent_cell *cell)
{
    ent_status status = require_present(db, cell);
    if (status)
        return status;
    /* Whatever was saved must load. */
    ent_json_options options = {.allocator = db->heap.allocator, .allow_huge = true};
    ent_json_value read;
    ent_json_error error;
    status = ent_json_read(type, cell->data, cell->size, &options, &read, &error);
    if (status == ENT_ERR_MEMORY)
        return ent_store_fail_memory(&db->error);
    if (status)
        return ent_store_fail(&db->error, ENT_ERR_MALFORMED, "%s%s%s", error.path,
                              *error.path ? ": " : "", error.message);
    status = ent_value_clone(&db->heap, type, value, read.value);
    ent_json_value_fini(&read);
    return refuse_status(db, status);
}

ent_status ent_value_of_cells(ent_database *db, const ent_type *type, void *value,
                              const ent_cell *cells)
{
    if (ent_may_be_null(type) && cells->state == ENT_CELL_NULL)
        return ENT_OK;
    if (is_json(type))
        return ent_value_of_json(db, type, value, cells);
    for (uint32_t lane = 0; lane < ent_type_lanes(type); lane++) {
        if (require_present(db, &cells[lane]))
            return ENT_ERR_MALFORMED;
    }
    if (type->kind == ENT_KIND_OPTIONAL) {
        ent_value_shape(nullptr, type, value, 1);
        value = ent_children_of(type, value).memory;
        type = type->item;
    }
    if (type->kind == ENT_KIND_STR || type->kind == ENT_KIND_BYTES)
        return refuse_status(
            db, ent_string_build(&db->heap, type, value, ent_bytes_of(cells->data, cells->size)));
    return type->kind == ENT_KIND_ENUM ? read_enum(db, type, value, cells)
                                       : read_number(db, type, value, cells);
}
