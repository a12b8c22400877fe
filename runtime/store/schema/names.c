/* The names of tables and columns. They are part of the format, and can never change.
 *
 * SQL ignores case and keeps some names for itself, so a name that is taken gets "~2", "~3" and so
 * on. Names are given in byte order, which makes them independent of the schema's order. */
#include "catalog.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct namer {
    ent_catalog *catalog;
    const ent_store_backend *backend;
    ent_table taken; /* by the hash of a name in lower case: how many have asked for it */
} namer;

static unsigned char lower(char c)
{
    return (unsigned char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static bool starts_with(const char *name, const char *prefix)
{
    while (*prefix && lower(*name) == (unsigned char)*prefix)
        name++, prefix++;
    return !*prefix;
}

/* How many have asked for the name, with this time; or zero when out of memory. */
static uint32_t ask_for(namer *state, const char *name)
{
    uint64_t hash = ENT_HASH_START;
    for (; *name; name++)
        hash = ent_hash_step(hash, lower(*name));
    if (!ent_table_reserve(&state->taken, state->catalog->arena.heap, state->taken.count + 1))
        return 0;
    uint32_t earlier = ent_table_get(&state->taken, hash);
    ent_table_put(&state->taken, hash, earlier + 1);
    return earlier + 1;
}

/* NULL when out of memory. */
static const char *claim(namer *state, const char *prefix, const char *name, const char *suffix)
{
    enum {
        NUMBER_BYTES = 7 /* "~" and six digits */
    };
    size_t size = strlen(prefix) + strlen(name) + strlen(suffix);
    size_t most = state->backend->max_name_bytes - NUMBER_BYTES;
    size = size < most ? size : most;
    char *text = ent_arena_alloc(&state->catalog->arena, size + 16);
    if (!text)
        return nullptr;
    snprintf(text, size + 1, "%s%s%s", prefix, name, suffix);
    uint32_t number = ask_for(state, text);
    if (number > 1)
        snprintf(text + size, 16, "~%lu", (unsigned long)number);
    return number ? text : nullptr;
}

static bool name_field(namer *state, const ent_saved_field *field)
{
    for (uint32_t lane = 0; lane < field->column_count; lane++) {
        char suffix[24] = "";
        if (field->column_count > 4)
            snprintf(suffix, sizeof suffix, ".%lu", (unsigned long)lane);
        else if (field->column_count > 1)
            snprintf(suffix, sizeof suffix, ".%c", "xyzw"[lane]);
        field->columns[lane] = claim(state, "", field->property->name, suffix);
        if (!field->columns[lane])
            return false;
    }
    return true;
}

static int compare_fields(const void *a, const void *b)
{
    return strcmp(((const ent_saved_field *)a)->property->name,
                  ((const ent_saved_field *)b)->property->name);
}

static bool name_columns(namer state, const ent_saved_layout *layout)
{
    ent_heap *heap = state.catalog->arena.heap;
    size_t size = layout->field_count * sizeof *layout->fields;
    ent_saved_field *sorted = ent_heap_alloc(heap, size);
    bool is_named = sorted && ask_for(&state, "entity_id") && ask_for(&state, "entity_type");
    for (const char *const *name = state.backend->reserved_columns; name && *name; name++)
        is_named = is_named && ask_for(&state, *name);
    if (is_named)
        qsort(memcpy(sorted, layout->fields, size), layout->field_count, sizeof *sorted,
              compare_fields);
    for (uint32_t i = 0; i < layout->field_count && is_named; i++)
        is_named = name_field(&state, &sorted[i]);
    ent_heap_free(heap, sorted, size);
    ent_table_fini(&state.taken, heap);
    return is_named;
}

static bool name_tables(namer *state, const ent_saved_layout *layout)
{
    const char *name = layout->layout->name;
    bool is_reserved =
        starts_with(name, "entdef_") || starts_with(name, state->backend->reserved_prefix);
    for (uint32_t i = 0; i < layout->table_count; i++) {
        char suffix[24] = "";
        if (i)
            snprintf(suffix, sizeof suffix, "+%lu", (unsigned long)i);
        layout->tables[i].name = claim(state, is_reserved ? "~" : "", name, suffix);
        if (!layout->tables[i].name)
            return false;
    }
    return true;
}

bool ent_catalog_name(ent_catalog *catalog, const ent_store_backend *backend)
{
    const namer fresh = {.catalog = catalog, .backend = backend};
    namer tables = fresh;
    bool is_named = true;
    for (uint32_t i = 0; i < catalog->layout_count && is_named; i++)
        is_named =
            name_tables(&tables, &catalog->layouts[i]) && name_columns(fresh, &catalog->layouts[i]);
    ent_table_fini(&tables.taken, catalog->arena.heap);
    return is_named;
}
