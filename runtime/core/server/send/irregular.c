/* Sends an entry whose properties have not all been sent up to the same tick. The small values go
 * at once, and the large ones are deferred until a large message can take them. */
#include "record.h"

enum {
    SMALL_VALUE_BYTES = 64
};

typedef struct sending {
    ent_sender *sender;
    ent_view_page *page;
    ent_view_entry *entry;
    uint32_t alias, class_number;
    ent_update update;
    ent_sent_record record;
    uint32_t *waits;   /* by aliasID, for the properties of the class */
    uint16_t *aliases; /* all of those */
    uint32_t count;
} sending;

static void list_class(sending *self, const ent_visibility_class *visible)
{
    const ent_sync_type *type = self->update.type;
    memcpy(self->aliases, visible->listed, visible->listed_count * sizeof *visible->listed);
    self->count = visible->listed_count;
    for (uint32_t rest = visible->header_fields; rest; rest &= rest - 1)
        self->aliases[self->count++] =
            (uint16_t)ent_field_alias(type, type->header_fields[ent_lowest_bit(rest)]);
}

static void find_waits(sending *self)
{
    const ent_visibility_class *classes = self->update.type->classes;
    const uint64_t *held = classes[self->entry->held_class].mask;
    const uint64_t *best = classes[self->entry->best_class].mask;
    uint32_t wait = self->update.wait;
    uint32_t best_wait = (uint32_t)self->sender->tick - self->entry->best_tick;
    list_class(self, &classes[self->class_number]);
    for (uint32_t i = 0; i < self->count; i++) {
        uint32_t alias = self->aliases[i];
        uint32_t older = ent_mask_has(best, alias) ? best_wait : ENT_NEVER_SENT;
        self->waits[alias] = ent_mask_has(held, alias) ? wait : older;
    }
    self->update.waits = self->waits;
}

static uint32_t wait_since(const sending *self, uint64_t since)
{
    return since ? (uint32_t)(self->sender->tick - since) : ENT_NEVER_SENT;
}

/* A deferred value has its own tick, unless a lost level says that it is older still. One that is
 * on its way in a large message waits for nothing now. */
static void follow_extra(sending *self, ent_view_entry_extra *extra, const uint64_t *on_its_way)
{
    const uint64_t *held = self->update.type->classes[self->entry->held_class].mask;
    for (uint32_t i = 0; i < self->count; i++) {
        uint32_t alias = self->aliases[i], *wait = &self->waits[alias];
        if (extra->since[alias] != ENT_NOT_DEFERRED) {
            uint32_t own = wait_since(self, extra->since[alias]);
            *wait = ent_mask_has(held, alias) || own > *wait ? own : *wait;
        }
        if (on_its_way && ent_mask_has(on_its_way, alias)) {
            extra->since[alias] = *wait == ENT_NEVER_SENT ? 0 : self->sender->tick - *wait;
            *wait = 0;
        }
    }
}

static void note_deferred(sending *self, const ent_view_entry_extra *extra, uint32_t alias)
{
    uint32_t wait = self->waits[alias];
    if (extra->since[alias] == ENT_NOT_DEFERRED)
        return;
    if (wait == ENT_NEVER_SENT) {
        self->record.kind = ENT_SENT_WHOLE;
        /* Until this arrives, the client's position may be of any age. */
        const ent_sync_type *type = self->update.type;
        wait = type->header_fields[0] == &type->fields[alias] ? INT32_MAX : 0;
    }
    if (wait > self->record.wait)
        self->record.wait = wait;
}

/* Sends the chosen properties in a bundle. Their loss must go back as far as the oldest. */
static bool try_bundle(sending *self, bool *is_too_large)
{
    ent_update *update = &self->update;
    const ent_sync_type *type = update->type;
    ent_sent_record plain = self->record;
    if (self->entry->flags & ENT_ENTRY_EXTRA) {
        const ent_view_entry_extra *extra = self->sender->view->extras.items[self->alias];
        for (uint32_t i = 0; i < update->listed_count; i++)
            note_deferred(self, extra, update->listed[i]);
        for (uint32_t rest = update->header_fields; rest; rest &= rest - 1)
            note_deferred(self, extra,
                          ent_field_alias(type, type->header_fields[ent_lowest_bit(rest)]));
    }
    if (update->header_fields & ENT_HEADER_POSITION) {
        uint32_t wait = ent_update_wait(update, ent_field_alias(type, type->header_fields[0]));
        update->is_near =
            !(update->ignores_rates && type->header_fields[0]->rate) &&
            ent_may_send_near(type, update->source, update->tick,
                              ent_sender_position_age(self->sender, self->page, self->alias, wait));
    }
    bool is_sent = ent_record_try(self->sender, self->alias, update, self->record, is_too_large);
    self->record = plain;
    return is_sent;
}

static bool is_small(const ent_update *update, uint32_t alias)
{
    uint8_t room[SMALL_VALUE_BYTES];
    ent_writer out = ent_writer_of(room, sizeof room);
    ent_write_update_value(&out, update, alias);
    return !out.status;
}

/* Sends the small values, or if they too are too many only the level. Leaves the rest in `large`.
 */
static bool try_small_values(sending *self, ent_update *large, uint16_t *room)
{
    ent_update *update = &self->update, all = *update;
    uint16_t *small = room, *rest = room + all.listed_count;
    bool is_too_large;
    large->listed = rest;
    update->listed = small;
    update->listed_count = 0;
    for (uint32_t i = 0; i < all.listed_count; i++) {
        if (is_small(update, all.listed[i]))
            small[update->listed_count++] = all.listed[i];
        else
            rest[large->listed_count++] = all.listed[i];
    }
    bool is_sent = try_bundle(self, &is_too_large);
    if (!is_too_large)
        return is_sent;
    large->listed = all.listed;
    large->listed_count = all.listed_count;
    large->header_fields = all.header_fields;
    update->listed_count = update->header_fields = 0;
    return try_bundle(self, &is_too_large);
}

static bool has_new_groups(const sending *self)
{
    const ent_visibility_class *classes = self->update.type->classes;
    return classes[self->class_number].groups != classes[self->entry->held_class].groups;
}

/* The client has been sent the entry's class up to now, but for what is deferred. */
static void hold_class(sending *self)
{
    ent_view_entry *entry = self->entry;
    uint32_t *since = &self->page->since[self->alias % ENT_PAGE_ENTRIES];
    if (self->class_number <= entry->best_class || has_new_groups(self))
        entry->best_class = (uint8_t)self->class_number;
    else if (entry->best_class == entry->held_class)
        entry->best_tick = *since;
    entry->held_class = (uint8_t)self->class_number;
    entry->flags &= (uint8_t)~ENT_ENTRY_LEVEL_DUE;
    *since = (uint32_t)self->sender->tick;
}

static void defer(sending *self, ent_view_entry_extra *extra, uint32_t alias, uint64_t *kept)
{
    uint32_t wait = ent_update_wait(&self->update, alias);
    if (extra->since[alias] == ENT_NOT_DEFERRED)
        extra->deferred_tick = self->sender->tick;
    extra->since[alias] = wait == ENT_NEVER_SENT ? 0 : self->sender->tick - wait;
    ent_mask_add(kept, alias);
}

/* Keeps in the extra just the large values and those on their way. If the class no longer has one,
 * nothing can be said of what the client holds beyond the class. */
static void update_extra(sending *self, ent_view_entry_extra *extra, const ent_update *large,
                         const ent_large_message *message)
{
    const ent_sync_type *type = self->update.type;
    const uint64_t *allowed = type->classes[self->class_number].mask;
    uint64_t kept[ENT_MAX_MASK_WORDS] = {0};
    if (message)
        memcpy(kept, message->mask, message->words * sizeof *kept);
    for (uint32_t i = 0; i < large->listed_count; i++)
        defer(self, extra, large->listed[i], kept);
    for (uint32_t rest = large->header_fields; rest; rest &= rest - 1)
        defer(self, extra, ent_field_alias(type, type->header_fields[ent_lowest_bit(rest)]), kept);
    for (uint32_t alias = 0; alias < type->field_count; alias++) {
        if (extra->since[alias] != ENT_NOT_DEFERRED && !ent_mask_has(allowed, alias))
            self->entry->best_class = self->entry->held_class;
        if (!ent_mask_has(kept, alias) || !ent_mask_has(allowed, alias))
            extra->since[alias] = ENT_NOT_DEFERRED;
    }
}

static uint32_t longest_wait(const ent_update *large)
{
    uint32_t longest = large->wait;
    for (uint32_t i = 0; i < large->listed_count; i++) {
        uint32_t wait = ent_update_wait(large, large->listed[i]);
        longest = wait > longest ? wait : longest;
    }
    return longest;
}

/* The reliable lane must not overtake the entity's creation. */
static void start_message(sending *self, ent_view_entry_extra *extra, const ent_update *large)
{
    ent_sender *sender = self->sender;
    ent_large_messages *messages = sender->large;
    if (self->page->unconfirmed & ent_alias_bit(self->alias) ||
        !ent_large_take_turn(sender, self->alias, longest_wait(large)) ||
        !ent_large_start_record(sender, self->alias, large))
        return;
    const ent_large_message *message = &messages->list.items[messages->list.count - 1];
    for (ent_bits it = ent_bits_of(message->mask, message->words); ent_bits_next(&it);)
        extra->since[it.bit] = sender->tick;
    ent_large_hurry(sender);
    if (ent_large_of_alias(messages, self->alias))
        return;
    ent_entry_drop_extra(sender->view, self->alias);
    ent_page_catch_up(self->page, self->alias);
}

static void finish(sending *self, const ent_update *large, const ent_large_message *message)
{
    ent_view *view = self->sender->view;
    bool has_large = !ent_update_is_empty(large);
    hold_class(self);
    if (has_large || self->entry->flags & ENT_ENTRY_EXTRA) {
        ent_view_entry_extra *extra = ent_entry_extra(view, self->alias, large->type->field_count);
        if (!extra) {
            ent_sender_fail(self->sender, ENT_ERR_MEMORY);
            return;
        }
        update_extra(self, extra, large, message);
        /* It may arrive after the level byte that was to reset what it holds. */
        if (message && large->type->group_count && !ent_large_is_allowed(self->sender, message))
            self->entry->flags |= ENT_ENTRY_LEVEL_DUE;
        if (has_large && !message)
            start_message(self, extra, large);
        if (has_large || message)
            return;
        ent_entry_drop_extra(view, self->alias);
    }
    ent_page_catch_up(self->page, self->alias);
}

static int level_of(const sending *self)
{
    uint32_t index = self->page->scan.indexes[self->alias % ENT_PAGE_ENTRIES];
    int level = ent_level_byte(&self->update.type->classes[self->class_number]);
    if (self->entry->flags & ENT_ENTRY_NOT_MAIN)
        level = ENT_LEVEL_NOT_MAIN;
    /* Whatever changes the space also asks for the level byte, until that has arrived. */
    if (self->entry->flags & ENT_ENTRY_LEVEL_DUE &&
        ent_space_changed_within(self->sender->table, index, self->update.wait))
        level |= ENT_WITH_SPACE;
    return level;
}

static sending begin(ent_sender *sender, uint32_t alias)
{
    ent_view_page *page = ent_page_of(sender->view, alias);
    uint32_t nth = alias % ENT_PAGE_ENTRIES, wait = (uint32_t)sender->tick - page->since[nth];
    sending self = {.sender = sender,
                    .page = page,
                    .entry = &page->entries[nth],
                    .alias = alias,
                    .class_number = ent_page_class(page, nth),
                    .update = ent_update_of(sender->table, page->scan.indexes[nth], wait),
                    .record = {alias, wait, ENT_SENT_VALUES, 0},
                    .waits = sender->waits.items,
                    .aliases = sender->aliases.items};
    if (self.class_number != self.entry->held_class || self.entry->flags & ENT_ENTRY_LEVEL_DUE) {
        self.update.level = level_of(&self);
        self.record.kind = ENT_SENT_LEVEL;
        self.record.more = self.entry->held_class;
    }
    self.update.ignores_rates = self.class_number == ENT_OWNER_CLASS;
    self.update.is_late = self.entry->flags & ENT_ENTRY_EXTRA ||
                          ent_sender_position_age(sender, page, alias, wait) > ENT_TIMING_REACH;
    page->irregular |= ent_alias_bit(alias);
    return self;
}

void ent_irregular_send(ent_sender *sender, uint32_t alias)
{
    sending self = begin(sender, alias);
    const ent_large_message *message = NULL;
    bool has_extra = self.entry->flags & ENT_ENTRY_EXTRA, is_too_large;
    if (has_extra || self.class_number < self.entry->held_class || has_new_groups(&self))
        find_waits(&self);
    if (has_extra) {
        message = ent_large_of_alias(sender->large, alias);
        follow_extra(&self, sender->view->extras.items[alias], message ? message->mask : NULL);
    }
    ent_update large = self.update;
    large.level = ENT_SAME_LEVEL;
    ent_update_select(&self.update, &self.update.type->classes[self.class_number],
                      sender->catch_ups.listed.items);
    bool is_sent = try_bundle(&self, &is_too_large);
    if (is_too_large) {
        is_sent = try_small_values(&self, &large, self.aliases + self.update.type->field_count);
    }
    if (is_sent)
        finish(&self, &large, message);
}
