/* Adding and removing a view's entries, and noting what each is owed. */
#ifndef ENT_VIEW_ENTRY_H
#define ENT_VIEW_ENTRY_H

#include "view.h"

/* The alias of the index's entry, or ENT_NO_ALIAS. It searches the whole view. */
uint32_t ent_entry_find(const ent_view *view, uint32_t index);
/* Gives the index the lowest free alias, none being below `*alias`, and owes it everything. */
ent_status ent_entry_add(ent_view *view, ent_viewer *viewer, uint32_t index, uint32_t class_number,
                         uint32_t *alias);
/* Owes the client its leaving, if it may know of it. False when out of memory. */
bool ent_entry_remove(ent_view *view, ent_viewer *viewer, uint32_t alias);
void ent_entry_owe_enter(ent_view *view, uint32_t alias, uint64_t tick);
void ent_entry_owe_level(ent_view *view, uint32_t alias, uint64_t tick);
void ent_entry_owe_leave(ent_view *view, uint32_t alias);
/* What was sent at `tick`, to bring the entry up from `since`, has been lost. */
void ent_entry_rewind(ent_view *view, uint32_t alias, uint64_t since, uint64_t tick);
/* The entry's extra, made if need be. NULL when out of memory. */
ent_view_entry_extra *ent_entry_extra(ent_view *view, uint32_t alias, uint32_t field_count);
void ent_entry_drop_extra(ent_view *view, uint32_t alias);

static inline void ent_entry_set_paced(ent_view *view, uint32_t alias, bool is_paced)
{
    uint64_t *paced = &ent_page_of(view, alias)->paced, bit = ent_alias_bit(alias);
    *paced = is_paced ? *paced | bit : *paced & ~bit;
    view->has_paced |= is_paced;
}

#endif
