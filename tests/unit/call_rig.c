/* See call_rig.h. */
#include "call_rig.h"

const char call_schema[] = "@entity Hero {\n"
                           "  at: vec3 @position @all_clients,\n"
                           "  hp: u16 = 100 @all_clients,\n"
                           "  story: str @all_clients,\n"
                           "  @method audit(n: u32) @base,\n"
                           "  @method tell(n: u32, text: str) @client,\n"
                           "  @method glint(n: u32, text: str) @client @unreliable,\n"
                           "  @method order(n: u32 @range(0, 99999), text: str) @cell @exposed,\n"
                           "  @method steer(n: u32) @cell @exposed @unreliable,\n"
                           "}\n"
                           "@entity Knight(Hero) { rank: u8 }\n"
                           "@entity Rock { size: u8 }\n";

static bool listen(const void *table, const ent_call *call)
{
    (void)table;
    ear *self = call->context;
    const ent_type *type = call->method->arguments;
    heard noted = {call->entity->id, call->method->name, .witness = call->witness};
    if (type)
        noted.n = *(const uint32_t *)call->arguments;
    if (type && type->member_count > 1 && type->members[1].type->kind == ENT_KIND_STR)
        noted.text_size =
            ((const ent_text *)ent_at(call->arguments, type->members[1].offset))->size;
    noted.hp = number_of(call->entity, "hp");
    VEC_PUSH(&self->game->memory, self->calls, noted);
    if (self->then)
        self->then(self, call);
    return true;
}

static ent_handler new_ear(rig *game)
{
    ear *self = ARENA_NEW(&game->memory, ear);
    self->game = game;
    return (ent_handler){.run = listen, .context = self};
}

ear *ear_on_server(rig *game)
{
    ent_handler handler = new_ear(game);
    ck_assert_ok(ent_world_add_handler(game->world, &handler));
    return handler.context;
}

ear *ear_on_client(client *peer)
{
    ent_handler handler = new_ear(peer->rig);
    ck_assert_ok(ent_replica_add_handler(peer->replica, &handler));
    return handler.context;
}

void ear_expect(ear *self, const char *calls)
{
    const char *text = "";
    for (size_t i = 0; i < self->calls.count; i++)
        text = arena_format(&self->game->memory, "%s%s%s(%u)", text, i ? " " : "",
                            self->calls.items[i].method, self->calls.items[i].n);
    self->calls.count = 0;
    ck_assert_str_eq(text, calls);
}

ent_status call_with(const ent_entity *entity, const char *method, ent_reach reach, uint32_t n,
                     const char *text)
{
    uint32_t index = ENT_NO_METHOD;
    for (ent_side side = ENT_SIDE_BASE; side <= ENT_SIDE_CLIENT && index == ENT_NO_METHOD; side++)
        index = ent_layout_find_method(entity->type->layout, method, side);
    ent_text view = ent_text_of(text);
    return ent_entity_call(entity, index, reach, (const void *[]){&n, text ? &view : nullptr});
}

client *join_as_hero(rig *game, ent_witness_def def, const char *schema_text)
{
    client *peer = rig_connect(game, def, schema_text);
    ck_assert_ok(ent_witness_set_owned(peer->witness, rig_create(game, "Hero")));
    for (int i = 0; i < 20 && !ent_replica_owned(peer->replica); i++)
        rig_play(game, 1);
    ck_assert_ptr_nonnull(ent_replica_owned(peer->replica));
    return peer;
}

ent_status client_speak(client *peer)
{
    ent_status first = ENT_OK;
    for (ent_packet packet; ent_replica_next_packet(peer->replica, &packet);) {
        ent_status status = ent_witness_receive(peer->witness, packet.bytes, packet.size);
        first = first ? first : status;
    }
    return first;
}
