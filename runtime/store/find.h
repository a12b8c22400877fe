/* Searches. What the database says is overlaid with what the records have, which gives the same
 * whether or not the save that is under way has been committed. */
#ifndef ENT_STORE_FIND_H
#define ENT_STORE_FIND_H

#include "schema/catalog.h"
#include "sql/cells.h"

struct ent_record;

typedef struct ent_criteria {
    const ent_entity_type *type;  /* and its children; NULL for any */
    const ent_saved_field *field; /* of that type; NULL for all its entities */
    ent_cell key;
} ent_criteria;

/* The same for a field and its twins. */
static inline uint64_t ent_key_hash(const ent_saved_field *field, const ent_cell *key)
{
    return ent_hash_step(key->state == ENT_CELL_PRESENT ? ent_cell_hash(key) : 0, field->bit);
}

/* From the arguments of ent_store_find. The key is not copied. */
ent_status ent_criteria_init(ent_criteria *criteria, ent_store *store, const ent_entity_type *type,
                             const char *field, const void *key);
bool ent_record_meets(const struct ent_record *record, const ent_criteria *criteria);
/* Whether a row of that type may. One that is unknown does, so that loading it says what is wrong.
 */
bool ent_type_name_meets(const ent_catalog *catalog, const char *name,
                         const ent_criteria *criteria);
/* The lowest id of the entities with unsaved changes that meet them, or zero. */
ent_status ent_find_first_pending(ent_store *store, const ent_criteria *criteria, ent_id *id);

/* The database is searched by the schema's types alone, so this refuses an added prefab. */
ent_status ent_check_criteria_type(ent_store *store, const ent_entity_type *type);

#endif
