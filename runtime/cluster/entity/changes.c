/* Finds an entity's changes, and sends or owes them. */
#include "cluster/flow.h"
#include "cluster/view/owned_list.h"
#include "cluster_entity.h"

typedef struct change_set {
    uint32_t subsets; /* a bit for each that has something in it */
    bool has_teleported;
    uint64_t *mask;
    uint64_t *since; /* as for ent_cluster_put_some; set only for the bits of the mask */
} change_set;

struct ent_debt {
    ent_debt *next;
    uint16_t process;
    bool has_ghost;
    change_set owed;
    uint64_t words[]; /* for its two arrays */
};

/* ---- Finding them ---- */

static uint32_t wanted_subsets(const ent_cluster *cluster, const ent_cluster_entity *tracked)
{
    bool is_home = ent_cluster_is_home(cluster, tracked), has_cell = ent_cluster_has_cell(tracked);
    uint16_t fed = ent_feed_process(cluster, tracked);
    return (uint32_t)(has_cell && tracked->haunts.count) << ENT_SUBSET_GHOSTS |
           (uint32_t)(fed != 0) << ent_feed_subset(tracked, fed) |
           (uint32_t)(has_cell && !is_home) << ENT_SUBSET_FOR_BASE |
           (uint32_t)(is_home && !has_cell) << ENT_SUBSET_FOR_CELL;
}

static void find_changes(const ent_cluster_entity *tracked, uint32_t wanted, change_set *found)
{
    const ent_entity *entity = tracked->entity;
    const ent_layout *layout = entity->type->layout;
    for (uint32_t word = 0; word < layout->mask_words; word++) {
        found->mask[word] = 0;
        for (uint64_t rest = *ent_dirty_word(entity, word); rest; rest &= rest - 1) {
            uint32_t bit = word * 64 + ent_lowest_bit(rest), subsets = 0;
            for (ent_subset subset = ENT_SUBSET_GHOSTS; subset <= ENT_SUBSET_FOR_OWNER_AT_BASE;
                 subset++)
                subsets |= (uint32_t)ent_subset_has(subset, &layout->properties[bit]) << subset;
            if (!(subsets & wanted) ||
                (tracked->has_history && !ent_history_is_unflushed(entity, bit)))
                continue;
            ent_mask_add(found->mask, bit);
            found->since[bit] =
                tracked->has_history ? ent_history_flushed(entity, bit) : ENT_NO_VERSION;
            found->subsets |= subsets & wanted;
        }
    }
    if (ent_cluster_has_cell(tracked) && tracked->sent_space != ent_entity_space(entity))
        found->subsets = wanted;
    found->has_teleported = entity->is_changed & ENT_CHANGED_TELEPORT;
}

/* ---- Sending them ---- */

/* The changes are for the debt's process; or, with none, for all that are owed nothing. */
typedef struct mailing {
    ent_cluster *cluster;
    const ent_cluster_entity *tracked;
    const change_set *changes;
    const ent_debt *debt;
} mailing;

static bool is_for(const mailing *self, uint16_t process)
{
    return self->debt ? process == self->debt->process : !ent_cluster_owes(self->tracked, process);
}

static void put_subset(const mailing *self, ent_subset subset)
{
    ent_cluster_put_some(&self->cluster->out, self->tracked->entity, self->changes->mask, subset,
                         self->changes->since);
}

static void put_changes(const mailing *self, ent_message_kind kind, ent_subset subset)
{
    const ent_cluster_entity *tracked = self->tracked;
    bool is_from_base = subset == ENT_SUBSET_FOR_CELL;
    ent_growing_writer *out = ent_cluster_begin(
        self->cluster, kind, tracked->id, is_from_base ? tracked->cell.epoch : tracked->epoch);
    if (!is_from_base)
        ent_append_varint(out, ent_entity_space(tracked->entity));
    if (subset == ENT_SUBSET_GHOSTS)
        ent_append_varint(out, self->changes->has_teleported);
    put_subset(self, subset);
}

/* The one that is fed gets the owner's changes too, behind the others. */
static void send_to_ghosts(const mailing *self, uint32_t subsets)
{
    const ent_cluster_entity *tracked = self->tracked;
    uint16_t fed = ent_feed_process(self->cluster, tracked);
    ent_subset subset = ent_feed_subset(tracked, fed);
    if (!(subsets & (1u << ENT_SUBSET_GHOSTS | 1u << subset)))
        return;
    put_changes(self, ENT_CLUSTER_GHOST_STATE, ENT_SUBSET_GHOSTS);
    for (uint32_t i = 0; subsets & 1 << ENT_SUBSET_GHOSTS && i < tracked->haunts.count; i++) {
        if (tracked->haunts.items[i] != fed && is_for(self, tracked->haunts.items[i]))
            ent_cluster_send(self->cluster, tracked->haunts.items[i]);
    }
    if (!fed || !is_for(self, fed))
        return;
    if (subsets & 1u << subset)
        put_subset(self, subset);
    ent_cluster_send(self->cluster, fed);
}

static void send_changes(const mailing *self)
{
    ent_cluster *cluster = self->cluster;
    const ent_cluster_entity *tracked = self->tracked;
    uint32_t subsets = self->changes->subsets & wanted_subsets(cluster, tracked);
    if (!self->debt || !self->debt->has_ghost)
        send_to_ghosts(self, subsets);
    if (subsets & 1 << ENT_SUBSET_FOR_BASE && is_for(self, tracked->home)) {
        put_changes(self, ENT_CLUSTER_CELL_STATE, ENT_SUBSET_FOR_BASE);
        ent_cluster_send(cluster, tracked->home);
    }
    if (subsets & 1 << ENT_SUBSET_FOR_CELL && tracked->cell.process != cluster->process &&
        is_for(self, tracked->cell.process)) {
        put_changes(self, ENT_CLUSTER_BASE_STATE, ENT_SUBSET_FOR_CELL);
        ent_cluster_send(cluster, tracked->cell.process);
    }
}

/* ---- Debts ---- */

static size_t debt_bytes(const ent_cluster_entity *tracked)
{
    const ent_layout *layout = tracked->entity->type->layout;
    return sizeof(ent_debt) + (layout->mask_words + layout->property_count) * sizeof(uint64_t);
}

static ent_debt *debt_to(const ent_cluster_entity *tracked, uint16_t process)
{
    ent_debt *debt = tracked->debts;
    while (debt && debt->process != process)
        debt = debt->next;
    return debt;
}

bool ent_cluster_owes(const ent_cluster_entity *tracked, uint16_t process)
{
    return debt_to(tracked, process) != nullptr;
}

/* NULL when out of memory. An entity stays on its link's list after a flush has paid its debt. */
static ent_debt *open_debt(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t process)
{
    ent_debt *debt = debt_to(tracked, process);
    ent_link *link = debt ? nullptr : ent_cluster_link_to(cluster, process);
    if (!link || !ENT_RESERVE_MORE(&cluster->heap, &link->debtors, 1) ||
        !(debt = ent_heap_take(&cluster->heap, debt_bytes(tracked))))
        return debt;
    uint32_t words = tracked->entity->type->layout->mask_words;
    *debt = (ent_debt){tracked->debts, process,
                       .owed = {.mask = debt->words, .since = debt->words + words}};
    memset(debt->words, 0, words * sizeof *debt->words);
    link->debtors.items[link->debtors.count++] = tracked->id;
    return tracked->debts = debt;
}

static void owe_if_behind(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t process)
{
    if (ent_flow_is_behind(cluster, process))
        open_debt(cluster, tracked, process);
}

static void open_debts(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    owe_if_behind(cluster, tracked,
                  ent_cluster_has_cell(tracked) ? tracked->home : tracked->cell.process);
    for (uint32_t i = 0; ent_cluster_has_cell(tracked) && i < tracked->haunts.count; i++)
        owe_if_behind(cluster, tracked, tracked->haunts.items[i]);
}

static void add_to_debt(change_set *owed, const change_set *changes, uint32_t words)
{
    owed->subsets |= changes->subsets;
    owed->has_teleported |= changes->has_teleported;
    for (ent_bits it = ent_bits_of(changes->mask, words); ent_bits_next(&it);) {
        if (!ent_mask_has(owed->mask, it.bit))
            owed->since[it.bit] = changes->since[it.bit];
        ent_mask_add(owed->mask, it.bit);
    }
}

void ent_debts_cancel(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t process)
{
    ent_debt **place = &tracked->debts;
    while (*place && (*place)->process != process)
        place = &(*place)->next;
    ent_debt *debt = *place;
    if (!debt)
        return;
    *place = debt->next;
    ent_heap_give(&cluster->heap, debt, debt_bytes(tracked));
}

/* For just after a flush. A base that has a ghost takes containers from that, so it goes first. */
static void pay(ent_cluster *cluster, ent_cluster_entity *tracked, const ent_debt *debt)
{
    if (debt->has_ghost && ent_haunts_have(tracked, debt->process)) {
        ent_ghost_put(cluster, tracked, false);
        ent_cluster_send(cluster, debt->process);
    }
    send_changes(&(mailing){cluster, tracked, &debt->owed, debt});
    ent_debts_cancel(cluster, tracked, debt->process);
}

void ent_debts_pay(ent_cluster *cluster, ent_link *link)
{
    for (uint32_t i = 0; i < link->debtors.count; i++) {
        ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, link->debtors.items[i]);
        const ent_debt *debt = tracked ? debt_to(tracked, link->process) : nullptr;
        if (debt)
            pay(cluster, tracked, debt);
    }
    ENT_RELEASE(&cluster->heap, &link->debtors);
}

bool ent_debts_add_ghost(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t process)
{
    ent_debt *debt = open_debt(cluster, tracked, process);
    if (debt)
        debt->has_ghost = true;
    return debt != nullptr;
}

bool ent_debts_cancel_ghost(ent_cluster_entity *tracked, uint16_t process)
{
    ent_debt *debt = debt_to(tracked, process);
    if (!debt || !debt->has_ghost)
        return false;
    debt->has_ghost = false;
    return true;
}

/* ---- Flushing ---- */

void ent_cluster_remember_flushes(ent_cluster_entity *tracked)
{
    if (!tracked->has_history)
        ent_history_start(tracked->entity);
    tracked->has_history = true;
    ent_history_flush(tracked->entity);
}

void ent_cluster_forget_flushes(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    if (tracked->has_history)
        ent_history_stop(tracked->entity);
    tracked->has_history = false;
    while (tracked->debts)
        ent_debts_cancel(cluster, tracked, tracked->debts->process);
}

static void flush(ent_cluster *cluster, ent_cluster_entity *tracked, bool may_owe)
{
    /* What was written for a new owner must not reach the last one. */
    if (tracked->cell.owner.epoch && ent_entity_is_alive(tracked->entity) &&
        tracked->cell.owner.epoch != ent_handoff_owner_epoch(tracked->entity))
        ent_owned_list_tell(cluster, tracked);
    uint32_t wanted = wanted_subsets(cluster, tracked);
    if (!wanted)
        ent_cluster_forget_flushes(cluster, tracked);
    if (!tracked->entity->is_changed || !wanted)
        return;
    uint64_t mask[ENT_MAX_MASK_WORDS];
    change_set found = {.mask = mask, .since = cluster->versions};
    find_changes(tracked, wanted, &found);
    tracked->sent_space = ent_entity_space(tracked->entity);
    if (found.subsets && may_owe)
        open_debts(cluster, tracked);
    for (ent_debt *debt = tracked->debts; debt; debt = debt->next)
        add_to_debt(&debt->owed, &found, tracked->entity->type->layout->mask_words);
    if (found.subsets)
        send_changes(&(mailing){cluster, tracked, &found, nullptr});
    ent_cluster_remember_flushes(tracked);
}

void ent_cluster_flush_or_owe(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    flush(cluster, tracked, cluster->has_link_behind);
}

void ent_cluster_flush(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    flush(cluster, tracked, false);
    tracked->flushed_call_count = cluster->world->calls.count;
    while (tracked->debts)
        pay(cluster, tracked, tracked->debts);
}
