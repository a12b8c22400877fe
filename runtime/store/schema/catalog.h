/* The saved part of a schema, and the tables and columns that hold it. A catalog depends on the
 * schema and the back end alone, so the one that a database was written with can be made again. */
#ifndef ENT_STORE_CATALOG_H
#define ENT_STORE_CATALOG_H

#include "store/sql/database.h"

/* Every table starts with entity_id and entity_type. */
enum {
    ENT_HEAD_COLUMNS = 2
};

/* The column beside a saved @position. No field can have this name. */
#define ENT_SPACE_COLUMN "@space"

typedef struct ent_saved_field {
    const ent_property *property; /* in the schema */
    const char **columns;         /* one for each lane of a vector, and otherwise one */
    uint32_t column_count;
    uint32_t index; /* in ent_saved_layout.fields */
    uint32_t bit;
    uint32_t table;
    uint8_t cell_kind;
    bool has_twins; /* another layout has it too */
    /* The layout that brought the field in. Its value is unique among all that inherit from it. */
    const ent_layout *origin;
} ent_saved_field;

typedef struct ent_saved_table {
    const char *name;
    uint32_t first_field, field_count;
    uint32_t column_count; /* without the head and the space */
    bool has_space;
} ent_saved_table;

typedef struct ent_saved_layout {
    const ent_layout *layout;
    ent_layout view;         /* the saved properties alone, indexed as `fields` is, for matching */
    ent_saved_field *fields; /* in bit order */
    const ent_saved_field **by_bit;
    const ent_saved_field *position; /* NULL unless it is saved. A recorded schema names none */
    ent_saved_table *tables;         /* more than one only where the columns do not fit */
    uint32_t field_count, table_count;
    uint32_t index; /* in ent_catalog.layouts */
    uint64_t *mask; /* by bit */
} ent_saved_layout;

typedef struct ent_saved_type {
    ent_entity_type view; /* first; its index is in ent_catalog.types */
    const ent_entity_type *type;
    ent_saved_layout *layout;
} ent_saved_type;

typedef struct ent_catalog {
    ent_arena arena;
    ent_schema view;       /* the saved types alone, for matching */
    ent_saved_type *types; /* those with a @persistent field, by name */
    ent_saved_layout *layouts;
    const ent_saved_type **by_index; /* by index in the schema; NULL for the others */
    uint32_t type_count, layout_count;
    const ent_schema *schema;
    bool has_calls; /* the database has entdef_calls */
} ent_catalog;

/* The caller has set the arena's heap, and clears the arena in the end. False when out of memory.
 */
bool ent_catalog_build(ent_catalog *catalog, const ent_schema *schema,
                       const ent_store_backend *backend);
/* Gives the tables and columns their names. */
bool ent_catalog_name(ent_catalog *catalog, const ent_store_backend *backend);

/* An entity of a prefab that a reload added is saved under its label, such as Wolf/WinterWolf. That
 * finds WinterWolf once the schema has it, and until then Wolf. For a label that found `type`, this
 * gives the name that is left over, or NULL. */
const char *ent_prefab_in_label(const char *label, const ent_saved_type *type);

/* NULL where there is none. */
const ent_saved_type *ent_catalog_find(const ent_catalog *catalog, const char *name);
const ent_saved_type *ent_catalog_match_type(ent_names *names, const ent_catalog *from,
                                             const ent_saved_type *type, const ent_catalog *to);
const ent_saved_field *ent_catalog_match_field(ent_names *names, const ent_saved_layout *from,
                                               const ent_saved_field *field,
                                               const ent_saved_layout *to);
/* Whether the layout's tables can hold entities of the type or of its children; NULL is any. */
bool ent_catalog_may_hold(const ent_catalog *catalog, const ent_saved_layout *layout,
                          const ent_entity_type *wanted);
/* What `layout` has inherited from the same place as `field`, which may be that field itself. */
const ent_saved_field *ent_catalog_twin(const ent_saved_layout *layout,
                                        const ent_saved_field *field);

static inline bool ent_saved_type_is(const ent_saved_type *saved, const ent_entity_type *wanted)
{
    return saved && (!wanted || ent_entity_type_is(saved->type, wanted));
}

/* The columns that are written with a field, or NULL past the last. The position has its space. */
static inline const char *ent_column_of(const ent_saved_layout *layout,
                                        const ent_saved_field *field, uint32_t nth)
{
    if (nth < field->column_count)
        return field->columns[nth];
    return nth == field->column_count && field == layout->position ? ENT_SPACE_COLUMN : nullptr;
}

static inline bool ent_field_is_unique(const ent_saved_field *field)
{
    return field->property->flags & ENT_PROPERTY_UNIQUE;
}

static inline bool ent_field_is_indexed(const ent_saved_field *field)
{
    return field->property->flags & (ENT_PROPERTY_INDEX | ENT_PROPERTY_UNIQUE);
}

/* ---- As the database records it; ../README.md specifies the text ---- */

void ent_catalog_write(const ent_catalog *catalog, ent_text_builder *text);
/* Tells whether `text` gives a layout of that name just these fields, types and indexes, so that
 * its tables can stay as they are. It moves `text` on to that layout, so ask in order of name.
 * False when out of memory. */
bool ent_catalog_compare(const char **text, const ent_saved_layout *layout, ent_heap *heap,
                         bool *is_same);
/* Builds a catalog from text that it does not trust. The schema has no defaults and no offsets. */
ent_status ent_catalog_read(ent_catalog *catalog, const char *text,
                            const ent_store_backend *backend);

/* The word for each ent_kind. */
extern const char *const ent_kind_words[ENT_KIND_VARIANT + 1];

#endif
