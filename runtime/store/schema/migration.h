/* Carries a database from the schema that it was written with to another, by the rules of evolve.h.
 * What the new schema has no place for goes to entdef_kept, from where a later one takes it back.
 */
#ifndef ENT_STORE_MIGRATION_H
#define ENT_STORE_MIGRATION_H

#include "store/row.h"

/* `recorded` is the text of schema `version`. The caller's transaction must be rolled back if this
 * fails. */
ent_status ent_migrate(ent_database *db, const char *recorded, uint64_t version,
                       const ent_catalog *next);

/* ---- Shared by the files of the migration ---- */

typedef struct ent_past_schema {
    uint64_t version;
    ent_catalog *catalog;
} ent_past_schema;

/* Something of an operator's on a table, such as an index, a trigger or a grant. */
typedef struct ent_addition {
    struct ent_addition *next;
    const char *kind, *name, *sql;
    bool may_go; /* along with its table or a column of it */
} ent_addition;

typedef struct ent_addition_list {
    ent_addition *first, *last;
} ent_addition_list;

typedef struct ent_schema_migration {
    ent_database *db;
    ent_arena arena;
    uint64_t version; /* of `old` */
    ent_catalog *old;
    const ent_catalog *next;
    struct ent_route *routes; /* by old type */
    bool has_kept;            /* entdef_kept had rows at the start */
    ENT_ARRAY(ent_past_schema) history;
    ent_addition_list additions, views; /* on the tables that are being replaced */
} ent_schema_migration;

/* Reads a recorded schema, once. With `text` NULL it asks the database. */
ent_status ent_schema_migration_catalog(ent_schema_migration *state, uint64_t version,
                                        const char *text, ent_catalog **catalog);

/* Takes note of what an operator has on a layout's tables, before any table is renamed; and of
 * which of them has the space. */
ent_status ent_additions_note(ent_schema_migration *state, const ent_saved_layout *layout);
/* Once the new tables exist; and once they are full and the old ones are gone. */
ent_status ent_additions_move_views(ent_schema_migration *state);
ent_status ent_additions_restore(ent_schema_migration *state);

/* An entity's row in the new schema, while it is filled in. */
typedef struct ent_draft {
    ent_id id;
    ent_row *row;             /* whole */
    const ent_type **sources; /* by field: the type that its value had; NULL if it has none yet */
} ent_draft;

ent_status ent_draft_init(ent_database *db, ent_draft *draft, ent_id id, const ent_saved_type *type,
                          const char *label);
/* Takes back what was kept for it, gives the other fields their defaults, and inserts it. */
ent_status ent_draft_insert(ent_schema_migration *state, ent_draft *draft);
void ent_draft_fini(ent_database *db, ent_draft *draft);

/* Moves every row of one of the old layouts to its new table, or to entdef_kept. */
ent_status ent_migrate_rows(ent_schema_migration *state, const ent_saved_layout *layout);

/* Keeps one of the old row's values; or with `item` NULL, the fact that the entity exists. */
ent_status ent_kept_put(ent_schema_migration *state, ent_id id, const ent_row *row,
                        const ent_row_item *item);
/* Keeps its space, unless that is zero. */
ent_status ent_kept_put_space(ent_schema_migration *state, ent_id id, const ent_row *row);
/* Fills the draft's empty fields, and its structs' new members, from what was kept. */
ent_status ent_kept_restore(ent_schema_migration *state, ent_draft *draft);
/* Gives their rows back to the entities whose type has returned. */
ent_status ent_kept_revive(ent_schema_migration *state);

/* Whether anything is kept for an entity; and a way to drop all of it. */
ent_status ent_kept_has(ent_database *db, ent_id id, bool *has);
ent_status ent_kept_delete(ent_database *db, ent_id id);

/* `value` was read as `live`, and `other` as `kept`; both are now of `type`. Exchanges those
 * members of their structs that `kept` has and `live` lacks. False when the heap of `names` is
 * out of memory. */
bool ent_merge_members(ent_names *names, const ent_type *type, void *value, const ent_type *live,
                       void *other, const ent_type *kept);

#endif
