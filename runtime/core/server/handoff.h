/* All that a cluster sees of a witness, besides its public functions.
 *
 * A view moves between processes in three steps. The witness that has it exports it, and is
 * suspended or destroyed. The next one resumes, and imports it. That one then builds the view
 * afresh, and is asked until it says that the view is complete. */
#ifndef ENT_HANDOFF_H
#define ENT_HANDOFF_H

#include <entdef/witness.h>

#include "world/call.h"

/* What a cluster keeps beside a witness. */
typedef struct ent_relay {
    /* Replaces ent_witness_next_packet. */
    bool (*take)(struct ent_relay *relay, ent_packet *packet);
    /* Sees each packet from the client first. False leaves it to the witness. */
    bool (*intercept)(struct ent_relay *relay, const uint8_t *bytes, size_t size,
                      ent_status *status);
    /* Takes a client's call to an entity that it may see, while its view is elsewhere. False if the
     * call must wait. */
    bool (*pass_call)(struct ent_relay *relay, const ent_pending_call *pending,
                      const uint8_t *arguments);
    /* Whether an earlier view already passed that call on. Workers call it. */
    bool (*has_had)(struct ent_relay *relay, ent_id id, ent_broadcast_id broadcast);
    /* These two are a base's. The first gives the process that builds the view, or zero. The second
     * has the client sent all that it sees again, and begins the capture just before that. */
    uint16_t (*view_process)(const struct ent_relay *relay);
    void (*restate)(struct ent_relay *relay);
    /* A remote witness's, or NULL. The game has hidden the entity, or no longer does. */
    void (*note_hidden)(struct ent_relay *relay, ent_id id, bool is_hidden);
    void (*destroy)(struct ent_relay *relay);
    bool is_remote; /* the witness is a cell's, and its client is connected to the base */
} ent_relay;

/* The numbers of the last unreliable packets that went to a client, and of its last tick. */
typedef struct ent_packet_numbers {
    uint16_t bundle, calls;
    uint64_t tick; /* as the client counts them */
} ent_packet_numbers;

/* The world's witnesses, from zero; NULL after the last. */
ent_witness *ent_handoff_witness(const ent_world *world, uint32_t nth);
/* A witness for a cell whose client is connected to another process. NULL when out of memory. */
ent_witness *ent_handoff_create(ent_entity *cell, const ent_witness_def *def, uint32_t owner_epoch);

ent_relay *ent_handoff_relay(const ent_witness *witness);
void ent_handoff_set_relay(ent_witness *witness, ent_relay *relay);
/* The only heap that `has_had` may use. */
ent_heap *ent_handoff_heap(ent_witness *witness);
/* False while it is suspended. */
bool ent_handoff_builds_view(const ent_witness *witness);
/* Whether the client has finished its handshake; and telling a remote witness so. */
bool ent_handoff_is_playing(const ent_witness *witness);
void ent_handoff_start_playing(ent_witness *witness);
/* The next packet that the witness has built itself. */
bool ent_handoff_take_packet(ent_witness *witness, ent_packet *packet);
/* Says what the client calls the tick that has last ended. */
void ent_handoff_set_tick(ent_witness *witness, uint64_t tick);
/* Stops the witness for good. */
void ent_handoff_fail(ent_witness *witness, ent_status why);

/* Takes a call that a relay has passed on. It runs if the witness sees its entity. */
void ent_handoff_accept_call(ent_witness *witness, const ent_pending_call *pending,
                             const uint8_t *arguments);

/* ---- Replies: see replies.h ---- */

/* Walks the replies that wait at the base, and gives each one's serial and entity. Start the cursor
 * at NULL. */
bool ent_handoff_next_reply(const ent_witness *witness, const void **cursor, uint32_t *serial,
                            ent_id *called);
/* At the view: adds a fence, and gives the serial of the last that has been come to. */
void ent_handoff_add_fence(ent_witness *witness, uint32_t serial, ent_id called);
uint32_t ent_handoff_fenced(const ent_witness *witness);
/* Loads ahead what it takes to pass its packets on. */
void ent_handoff_prefetch(const ent_witness *witness);
/* Tells the base's witness that. */
void ent_handoff_set_fenced(ent_witness *witness, uint32_t serial);

/* ---- Captures ---- */

/* Has every entity in view enter again. Returns the number of the last bundle before that. */
uint16_t ent_handoff_restate(ent_witness *witness);
/* The packets that the game takes from now on are the first of its capture, if one awaits them. */
void ent_handoff_begin_capture(ent_witness *witness, uint16_t last_bundle);

/* ---- Owning ---- */

/* Numbers the time of the entity's owner as that. Zero for NULL, and with no owner. */
uint32_t ent_handoff_owner_epoch(const ent_entity *entity);
/* It changes whenever the witness gains or loses an entity. */
uint32_t ent_handoff_owned_version(const ent_witness *witness);
/* Walks the live ones. Start the cursor at zero, and take one from it after disowning the last. */
ent_entity *ent_handoff_next_owned(const ent_witness *witness, uint32_t *cursor);
/* Whether the view should have a tick before it moves, since the entity that it looked from has
 * just been destroyed. */
bool ent_handoff_needs_tick(const ent_witness *witness);
/* These two are for a remote witness. False when out of memory. */
bool ent_handoff_own(ent_witness *witness, ent_entity *entity, uint32_t owner_epoch);
void ent_handoff_disown(const ent_entity *entity);
/* While an owned entity is awaited, its client is not shown it and is not in its groups. */
void ent_handoff_await(const ent_entity *entity, bool is_awaited);

/* ---- Exporting ---- */

typedef struct ent_view_settings {
    ent_witness_def def; /* with the present radius, hysteresis and budget */
    ent_viewpoint viewpoint;
    bool has_viewpoint;
} ent_view_settings;

ent_view_settings ent_handoff_settings(const ent_witness *witness);
/* These walk what the game has hidden and shown, the groups that it has added, and what is in view.
 * Start the cursor at zero. */
ent_id ent_handoff_next_hidden(const ent_witness *witness, uint32_t *cursor);
bool ent_handoff_next_shown(const ent_witness *witness, uint32_t *cursor, ent_sight *sight);
uint64_t ent_handoff_next_group(const ent_witness *witness, uint32_t *cursor, uint32_t *kind);
const ent_entity *ent_handoff_next_seen(const ent_witness *witness, uint32_t *cursor);
/* For a view that is leaving before this tick: takes the calls of the tick that are for its client,
 * to be exported with those that wait. It leaves the calls to all that the next view can find. */
typedef bool ent_broadcast_test(ent_relay *relay, ent_id id, ent_broadcast_id broadcast);
void ent_handoff_collect_calls(ent_witness *witness, ent_broadcast_test *is_logged);
/* Gives the calls that the client is still owed, in order, each in its queue. `tag` is a number
 * that the format between processes has a place for, and that no importer uses. */
typedef void ent_call_exporter(void *context, const ent_queued_call *call, uint32_t tag);
void ent_handoff_export_calls(const ent_witness *witness, ent_call_exporter *each, void *context);

/* Forgets the view and those calls. The witness builds nothing, but still takes its client's calls.
 * Returns the numbers that it had come to. */
ent_packet_numbers ent_handoff_suspend(ent_witness *witness);

/* ---- Importing. The settings, and what is shown, go in through the public functions. ---- */

/* For a witness that is suspended, or has yet to resume. It keeps them through a suspension. */
void ent_handoff_set_hidden(ent_witness *witness, ent_id id, bool is_hidden);

/* Has it build from the next tick on, with numbers that follow these. */
void ent_handoff_resume(ent_witness *witness, ent_packet_numbers last);
/* The call names its type and method by alias. One whose entity is not here has left the view. */
void ent_handoff_import_call(ent_witness *witness, ent_queued_call call, const uint8_t *arguments);
/* Whether it has resumed, and has yet to work the view out. */
bool ent_handoff_is_new(const ent_witness *witness);
/* Whether the view has been worked out and, unless it is overdue, the client has all of it. */
bool ent_handoff_is_complete(const ent_witness *witness, bool is_overdue);

#endif
