/* Works out which of a save's @unique values can be written, a field at a time.
 *
 * A claim fails if another entity has its value and keeps it. An entity whose claim fails keeps the
 * value that it had, so failures run along chains, each link of which is visited once. */
#include "save.h"

#include "sql/cells.h"
#include "sql/tables.h"

#include <inttypes.h>

/* Claims and values are known by their numbers, from one. */
typedef struct claim {
    ent_row_change *change;
    ent_row_item *item;
    uint32_t value;     /* zero for none, which any number of entities may have */
    uint32_t old_value; /* the one that it has on the disk, if that is claimed */
} claim;

typedef struct claimed_value {
    ent_id holder;   /* on the disk; or zero */
    uint32_t winner; /* the holder's own claim, or else the first */
    bool is_kept;    /* by its holder */
} claimed_value;

typedef struct contest {
    ent_save *save;
    ent_heap *heap;
    ENT_ARRAY(claim) claims;
    ENT_ARRAY(claimed_value) values;
    ent_cell_set cells; /* of the values */
    ent_table claim_by_id;
} contest;

static ent_row_item *item_for(const ent_row_change *change, const ent_saved_field *root)
{
    if (!change->row || !change->row->has_unique || ent_change_is_left_out(change))
        return nullptr;
    const ent_saved_field *twin = ent_catalog_twin(change->type->layout, root);
    ent_row_item *item = twin ? ent_row_find(change->row, twin) : nullptr;
    return item && !item->is_withheld ? item : nullptr;
}

static bool add_claim(contest *self, ent_row_change *change, ent_row_item *item)
{
    ent_cell cell = ent_cell_of_scalar(item->field->property->type, item->value);
    uint32_t value = 0, number = self->claims.count + 1;
    if (!ENT_RESERVE_MORE(self->heap, &self->claims, 1) ||
        !ENT_RESERVE_MORE(self->heap, &self->values, 1) ||
        !ent_table_reserve(&self->claim_by_id, self->heap, number) ||
        (cell.state == ENT_CELL_PRESENT &&
         !(value = ent_cell_set_add(&self->cells, self->heap, cell))))
        return false;
    if (value > self->values.count)
        self->values.items[self->values.count++] = (claimed_value){.winner = number};
    self->claims.items[self->claims.count++] = (claim){change, item, value, 0};
    ent_table_put(&self->claim_by_id, change->refusal.id, number);
    return true;
}

static ent_status note_holder(void *context, ent_id id, const char *type_name, const ent_cell *key)
{
    contest *self = context;
    uint32_t number = ent_cell_set_find(&self->cells, key),
             own = ent_table_get(&self->claim_by_id, id);
    (void)type_name;
    if (!number)
        return ENT_OK;
    claimed_value *value = &self->values.items[number - 1];
    value->holder = id;
    value->is_kept = !own;
    if (own && self->claims.items[own - 1].value == number)
        value->winner = own;
    else if (own)
        self->claims.items[own - 1].old_value = number;
    return ENT_OK;
}

static void fail_chain(contest *self, claim *link)
{
    while (!link->item->is_withheld) {
        link->item->is_withheld = true;
        if (!link->old_value)
            return;
        claimed_value *kept = &self->values.items[link->old_value - 1];
        kept->is_kept = true;
        link = &self->claims.items[kept->winner - 1];
    }
}

static void report(contest *self, const claim *failed)
{
    const claimed_value *value = &self->values.items[failed->value - 1];
    const ent_property *property = failed->item->field->property;
    ent_id holder =
        value->is_kept ? value->holder : self->claims.items[value->winner - 1].change->refusal.id;
    ent_store_fail(&self->save->db.error, ENT_ERR_DUPLICATE,
                   "%s is @unique, and entity %" PRIu64 " has that value", property->name, holder);
    ent_save_refuse(self->save, failed->change,
                    (ent_store_refusal){.status = ENT_ERR_DUPLICATE,
                                        .property = property,
                                        .holder = holder,
                                        .is_partial = true});
}

static ent_status decide(contest *self, const ent_saved_field *root, bool *has_withheld)
{
    ent_save *save = self->save;
    for (uint32_t i = 0; i < save->changes.count; i++) {
        ent_row_item *item = item_for(&save->changes.items[i], root);
        if (item && !add_claim(self, &save->changes.items[i], item))
            return ent_store_fail_memory(&save->db.error);
    }
    ent_row_search search = {nullptr,     nullptr, self->cells.cells.items, self->values.count,
                             note_holder, self};
    for (uint32_t i = 0; i < save->catalog->layout_count && self->values.count; i++) {
        search.layout = &save->catalog->layouts[i];
        search.field = ent_catalog_twin(search.layout, root);
        if (search.field && ent_tables_search(&save->db, &search))
            return save->db.error.status;
    }
    for (uint32_t i = 0; i < self->claims.count; i++) {
        claim *each = &self->claims.items[i];
        const claimed_value *value = each->value ? &self->values.items[each->value - 1] : nullptr;
        if (value && (value->is_kept || value->winner != i + 1))
            fail_chain(self, each);
    }
    for (uint32_t i = 0; i < self->claims.count; i++) {
        if (self->claims.items[i].item->is_withheld) {
            report(self, &self->claims.items[i]);
            *has_withheld = true;
        }
    }
    return ENT_OK;
}

ent_status ent_save_settle_clashes(ent_save *save, bool *has_withheld)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < save->catalog->layout_count; i++) {
        const ent_saved_layout *layout = &save->catalog->layouts[i];
        for (uint32_t j = 0; j < layout->field_count && !status; j++) {
            const ent_saved_field *field = &layout->fields[j];
            if (!ent_field_is_unique(field) || field->origin != layout->layout)
                continue;
            contest self = {save, .heap = &save->db.heap};
            status = decide(&self, field, has_withheld);
            ENT_RELEASE(self.heap, &self.claims);
            ENT_RELEASE(self.heap, &self.values);
            ent_cell_set_fini(&self.cells, self.heap);
            ent_table_fini(&self.claim_by_id, self.heap);
        }
    }
    return status;
}

bool ent_save_spans_tables(const ent_save *save)
{
    for (uint32_t i = 0; i < save->changes.count; i++) {
        const ent_row *row = save->changes.items[i].row;
        for (uint32_t j = 0; row && row->has_unique && j < row->count; j++) {
            if (ent_field_is_unique(row->items[j].field) && row->items[j].field->has_twins)
                return true;
        }
    }
    return false;
}
