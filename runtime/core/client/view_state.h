/* Which entities a client holds, under which aliases and at which levels; and what the last bundle
 * did to them. */
#ifndef ENT_VIEW_STATE_H
#define ENT_VIEW_STATE_H

#include "protocol/timing.h"
#include "world/entity.h"

/* An entity in the schema that the server speaks, and the one that the game is shown. They are the
 * same unless the schemas differ. Then `shown` is NULL if the client knows no such type. */
typedef struct ent_twins {
    ent_entity *held, *shown;
} ent_twins;

/* ent_event.kinds */
enum {
    ENT_EVENT_CHANGE = 1, /* values came, though perhaps none that the game is shown */
    ENT_EVENT_LEVEL = 2,
    ENT_EVENT_LEAVE = 4,
    ENT_EVENT_ENTER = 8,
    ENT_EVENT_OWNED = 16, /* of an enter */
    ENT_EVENT_CLAIM = 32, /* an enter took up an entity that an earlier view left */
    ENT_EVENT_CLASS = 64, /* it has a level byte. If that has a new level, the commit adds LEVEL */
    ENT_EVENT_SPACE = 128 /* it has a space. The commit takes this away unless that is new */
};

/* What one record did. */
typedef struct ent_event {
    ent_twins twins; /* none, for a record that was skipped */
    uint32_t bits;   /* that it took */
    uint16_t alias;
    uint8_t kinds;
    uint8_t level_byte;
    uint32_t space;
    bool has_groups; /* its type has fields in a group */
    bool is_enter;   /* the record was one, whether or not the client had the entity */
    bool is_timed;
    ent_timing timing;
} ent_event;

typedef struct ent_alias_entry {
    ent_twins twins;
    uint32_t bundle; /* the last that spoke of it */
    uint32_t slot;   /* the held entity's */
    uint16_t event;  /* its place among that bundle's */
    uint16_t type;   /* the index of the held entity's */
} ent_alias_entry;

typedef struct ent_view_slot {
    ent_entity *shown;
    uint32_t last_call; /* that the client has made to its cell; zero until it has made one */
    uint16_t alias;     /* ENT_NO_ALIAS while it is left over from an earlier view */
    uint8_t level, groups;
    bool is_owned; /* as it entered */
    bool is_main;  /* as the server last said, even if another has since taken its place */
} ent_view_slot;

typedef struct ent_view_state {
    ent_world *world; /* of the held entities */
    ENT_ARRAY(ent_alias_entry) aliases;
    ENT_ARRAY(ent_event) events;    /* of the last bundle */
    ENT_ARRAY(ent_view_slot) slots; /* by the held entity's; a draft has only its `shown` */
    ENT_ARRAY(ent_entity *) left;   /* the shown entities that left with the last bundle */
    ent_entity *owned;              /* the held one that the client looks from */
    uint32_t bundle;                /* the number of the last; never zero once there is one */
    uint64_t tick;                  /* that the last is from */
} ent_view_state;

void ent_view_state_fini(ent_view_state *view);

static inline ent_view_slot *ent_view_slot_of(const ent_view_state *view, const ent_entity *held)
{
    return &view->slots.items[held->slot];
}

/* Forgets the last bundle's events. */
void ent_view_state_begin_bundle(ent_view_state *view);
/* Makes room for one more event, and for an entry for the alias. */
bool ent_view_state_reserve_event(ent_view_state *view, uint32_t alias);

/* An event for the alias, with the entity that it means, if any. A bundle speaks of each once. */
ENT_INLINE ent_event *ent_view_state_begin_event(ent_view_state *view, ent_reader *in,
                                                 uint64_t alias)
{
    if (ENT_UNLIKELY(alias >= view->aliases.count || view->events.count == view->events.capacity) &&
        (!ent_require(in, alias <= ENT_MAX_ALIAS, ENT_ERR_MALFORMED) ||
         !ent_require(in, ent_view_state_reserve_event(view, (uint32_t)alias), ENT_ERR_MEMORY)))
        return NULL;
    ent_alias_entry *entry = &view->aliases.items[alias];
    if (ENT_UNLIKELY(entry->bundle == view->bundle)) {
        ent_read_fail(in, ENT_ERR_MALFORMED);
        return NULL;
    }
    entry->bundle = view->bundle;
    entry->event = (uint16_t)view->events.count;
    ent_event *event = &view->events.items[view->events.count++];
    *event = (ent_event){entry->twins, .alias = (uint16_t)alias};
    return event;
}

/* Makes room for the slot of every entity, drafts too, and for them all to leave. */
bool ent_view_state_reserve_slots(ent_view_state *view);
/* Has the events' entities enter, leave and change level. It cannot fail. */
void ent_view_state_commit(ent_view_state *view);

/* Frees every alias. The entities stay, for a new view to claim. */
void ent_view_state_restart(ent_view_state *view);
/* Begins a bundle in which those that it did not claim leave. It must then be committed. */
ent_status ent_view_state_complete(ent_view_state *view);

#endif
