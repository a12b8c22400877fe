/* A row in memory: copies of some or all of one entity's saved values. Any thread may read one, but
 * only the thread of its heap makes and frees it. */
#ifndef ENT_STORE_ROW_H
#define ENT_STORE_ROW_H

#include "store/schema/catalog.h"

typedef struct ent_row_item {
    const ent_saved_field *field;
    void *value;
    /* A save leaves it out. A @unique column is NULL if it has been left out from the start. */
    bool is_withheld;
} ent_row_item;

typedef struct ent_row {
    const ent_saved_type *type;
    const char *label; /* its entity_type: the type's name, or an added prefab's label */
    size_t size_bytes;
    uint32_t count;
    uint32_t space;       /* it is saved with the position */
    bool has_unique;      /* one of its fields is @unique */
    ent_row_item items[]; /* in the layout's order; the values follow them */
} ent_row;

/* A zeroed value for each saved field whose bit is in `mask`. NULL when out of memory. If
 * `label`, which may be NULL, is an added prefab's, the row is of that prefab. */
ent_row *ent_row_create(ent_heap *heap, const ent_saved_type *type, const char *label,
                        const uint64_t *mask);
/* NULL is allowed. */
void ent_row_destroy(ent_heap *heap, ent_row *row);

/* The same with the values of an entity, or of a whole row. NULL when out of memory. */
ent_row *ent_row_of_entity(ent_heap *heap, const ent_saved_type *type, const ent_entity *entity,
                           const uint64_t *mask);
ent_row *ent_row_part(ent_heap *heap, const ent_row *whole, const uint64_t *mask);

/* NULL if there is no row, or it lacks the field. */
ent_row_item *ent_row_find(ent_row *row, const ent_saved_field *field);

#endif
