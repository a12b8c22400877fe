/* See post.h. */
#include "post.h"

#include "value/value.h"

#include <stdio.h>

static void credit(ent_entity *account, uint32_t gold, const char *note)
{
    char notes[256];
    snprintf(notes, sizeof notes, "%s%s", text_of(account, "notes"), note);
    set_number(account, "gold", number_of(account, "gold") + gold);
    set_text(account, "notes", notes);
}

static bool receive(const void *table, const ent_call *call)
{
    const ent_slot *note = ent_at(call->arguments, call->method->arguments->members[1].offset);
    (void)table;
    credit(call->entity, *(const uint32_t *)call->arguments,
           note->count ? (const char *)note->items : "");
    return true;
}

static void refund(void *unclaimed, const ent_returned_call *call)
{
    ck_assert_status(call->why, ENT_ERR_NOT_FOUND);
    if (call->sender)
        credit(call->sender, *(const uint32_t *)call->arguments, "!");
    else
        *(uint32_t *)unclaimed += *(const uint32_t *)call->arguments;
}

void post_listen(vault *db, uint32_t *unclaimed)
{
    ck_assert_ok(ent_world_add_handler(db->game->world, &(ent_handler){.run = receive}));
    ck_assert_ok(ent_world_add_hooks(
        db->game->world, &(ent_hooks){.context = unclaimed, .on_call_returned = refund}));
}

void post_pay(vault *db, ent_entity *payer, ent_id payee, uint32_t gold, const char *note)
{
    ent_world *world = db->game->world;
    ent_text text = ent_text_of(note);
    if (payer)
        set_number(payer, "gold", number_of(payer, "gold") - gold);
    ent_world_set_sender(world, payer, ENT_SIDE_CELL);
    ck_assert_ok(ent_world_call(world, ent_world_schema(world)->types[0], payee, 0, ENT_REACH_ONE,
                                (const void *[]){&gold, &text}));
}
