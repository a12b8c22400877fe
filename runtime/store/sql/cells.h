/* Values to the cells of their columns, and back. ../README.md specifies the forms. */
#ifndef ENT_STORE_CELLS_H
#define ENT_STORE_CELLS_H

#include "database.h"

/* The type of the space that is saved with a position. */
extern const ent_type ent_space_type;

ent_cell_kind ent_cell_kind_of(const ent_type *type);

static inline bool ent_may_be_null(const ent_type *type)
{
    return type->kind == ENT_KIND_OPTIONAL || type->kind == ENT_KIND_REF;
}

static inline bool ent_is_null(const ent_type *type, const void *value)
{
    return type->kind == ENT_KIND_OPTIONAL ? !*(const uint8_t *)value
                                           : type->kind == ENT_KIND_REF && !*(const ent_id *)value;
}

/* Fills a cell for each lane. They point into the value, or into `db->scratch`. */
ent_status ent_cells_of_value(ent_database *db, const ent_type *type, const void *value,
                              ent_cell *cells);
/* For a type that can be indexed: the cell of a value, and of a key as ent_store_find takes it.
 */
ent_cell ent_cell_of_scalar(const ent_type *type, const void *value);
ent_cell ent_cell_of_key(const ent_type *type, const void *key);
/* As SQL compares them, so a NULL equals nothing. */
bool ent_cells_are_equal(const ent_cell *a, const ent_cell *b);

/* The same for two that are equal. */
uint64_t ent_cell_hash(const ent_cell *cell);

/* Present cells, each once, in the order in which they came. It copies no text. */
typedef struct ent_cell_set {
    ent_cell_array cells;
    ent_table number_by_hash;
} ent_cell_set;

/* These give a cell's number, from one; or zero if it is absent, or when out of memory. */
uint32_t ent_cell_set_find(const ent_cell_set *set, const ent_cell *cell);
uint32_t ent_cell_set_add(ent_cell_set *set, ent_heap *heap, ent_cell cell);
void ent_cell_set_fini(ent_cell_set *set, ent_heap *heap);

/* These build a checked value in zeroed memory, from `db->heap`; after a failure it must still be
 * freed. The message of ENT_ERR_MALFORMED gives the cause alone. */
ent_status ent_value_of_cells(ent_database *db, const ent_type *type, void *value,
                              const ent_cell *cells);
ent_status ent_value_of_json(ent_database *db, const ent_type *type, void *value,
                             const ent_cell *cell);

/* Any value as JSON, which is left in `db->scratch`. */
ent_status ent_json_cell(ent_database *db, const ent_type *type, const void *value, ent_cell *cell);

#endif
