/* Values to the cells of their columns, and back. docs/storage.md specifies the forms. */
#ifndef ENT_STORE_CELLS_H
#define ENT_STORE_CELLS_H

#include "database.h"

ent_cell_kind ent_cell_kind_of(const ent_type *type);

/* Fills a cell for each lane. They point into the value, or into `db->scratch`. */
ent_status ent_cells_of_value(ent_database *db, const ent_type *type, const void *value,
                              ent_cell *cells);
/* For a type that can be indexed: the cell of a value, and of a key as ent_store_find takes it.
 */
ent_cell ent_cell_of_scalar(const ent_type *type, const void *value);
ent_cell ent_cell_of_key(const ent_type *type, const void *key);
/* As SQL compares them, so a NULL equals nothing. */
bool ent_cells_are_equal(const ent_cell *a, const ent_cell *b);

/* These build a checked value in zeroed memory, from `db->heap`; after a failure it must still be
 * freed. The message of ENT_ERR_MALFORMED gives the cause alone. */
ent_status ent_value_of_cells(ent_database *db, const ent_type *type, void *value,
                              const ent_cell *cells);
ent_status ent_value_of_json(ent_database *db, const ent_type *type, void *value,
                             const ent_cell *cell);

/* Any value as JSON, which is left in `db->scratch`. */
ent_status ent_json_cell(ent_database *db, const ent_type *type, const void *value, ent_cell *cell);

#endif
