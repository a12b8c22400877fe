/* The message workload: each of the game's creatures is encoded as one message for other clients,
 * and decoded. A pass sends each to another replica than the last did, so every value is new. */
#include "bench.h"
#include "creature.h"
#include "game.h"
#include "servers/cases.h"

#include <math.h>
#include <stdlib.h>

constexpr int COUNT = BENCH_ENTITY_COUNT;
constexpr int LEAD_PASSES = 2;
constexpr int PASSES = 8; /* with those */
constexpr int MAX_MESSAGE_BYTES = 1024;

#define ROTATION_ERROR 0.00051f

typedef struct entdef_ends {
    scene *scene;
    cast server;
    ent_world *client;
    ent_entity **sources, **replicas;
} entdef_ends;

/* Source i goes to replica i + pass. */
typedef struct courier {
    const char *name;
    creature_sender *peer; /* NULL for entdef */
    entdef_ends *entdef;
    const creature *sources;
    creature *replicas;
    size_t bytes;
} courier;

static const void *value_named(const ent_entity *entity, const char *name)
{
    return ent_get(entity, ent_layout_find_property(entity->type->layout, name));
}

#define COPY(component, name, type) \
    memcpy(&to->name, value_named(from, #component "." #name), sizeof(type));

/* From the server's entity or the client's. */
static void read_creature(creature *to, const ent_entity *from)
{
    CREATURE_NUMBERS(COPY)
    const game_casting *casting = value_named(from, "Combat.casting");
    to->casting_ends_at = casting->ends_at;
    to->casting_spell = casting->spell;
    to->casting_rank = casting->rank;
    memcpy(to->position, value_named(from, "Transform.position"), sizeof to->position);
    memcpy(to->rotation, value_named(from, "Transform.rotation"), sizeof to->rotation);
    const char *name = value_named(from, "Identity.name");
    creature_set_name(to, name, strlen(name));
    const ent_text *title = value_named(from, "Identity.title");
    creature_set_title(to, title->chars, title->size);
    const game_map_of_u16_to_buff *buffs = value_named(from, "buffs");
    creature_buff *out = creature_resize_buffs(to, buffs->count);
    for (uint32_t i = 0; i < buffs->count; i++) {
        game_buff buff = buffs->items[i].value;
        out[i] = (creature_buff){buff.ends_at, buffs->items[i].key, buff.power, buff.stacks};
    }
}

#define COMPARE(component, name, type) differs |= a->name != b->name;

static bool creatures_differ(const creature *a, const creature *b)
{
    bool differs = strcmp(a->name, b->name) != 0 || !b->title || strcmp(a->title, b->title) != 0 ||
                   a->casting_ends_at != b->casting_ends_at ||
                   a->casting_spell != b->casting_spell || a->casting_rank != b->casting_rank ||
                   a->buff_count != b->buff_count;
    CREATURE_NUMBERS(COMPARE)
    for (size_t i = 0; i < COUNT_OF(a->position); i++)
        differs |= a->position[i] != b->position[i];
    for (size_t i = 0; i < COUNT_OF(a->rotation); i++)
        differs |= !(fabsf(a->rotation[i] - b->rotation[i]) <= ROTATION_ERROR);
    for (size_t i = 0; i < a->buff_count && !differs; i++) {
        creature_buff one = a->buffs[i], other = b->buffs[i];
        differs = one.key != other.key || one.stacks != other.stacks || one.power != other.power ||
                  one.ends_at != other.ends_at;
    }
    return differs;
}

static void free_creatures(creature *creatures, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(creatures[i].title);
        free(creatures[i].buffs);
    }
    free(creatures);
}

static size_t send_entdef(ent_entity *const *sources, ent_entity *const *replicas)
{
    uint8_t buffer[MAX_MESSAGE_BYTES];
    size_t bytes = 0;
    for (size_t i = 0; i < COUNT; i++) {
        ent_writer out = ent_writer_of(buffer, sizeof buffer);
        ent_status status = ent_encode(sources[i], ENT_AUDIENCE_OTHERS, &out);
        ent_reader in = ent_reader_of(buffer, ent_writer_size(&out));
        if (status != ENT_OK || ent_decode(replicas[i], ENT_AUDIENCE_OTHERS, &in) != ENT_OK)
            die("entdef could not send a creature");
        bytes += ent_writer_size(&out);
    }
    return bytes;
}

static void check_replicas(courier *self)
{
    for (size_t i = 0, last = PASSES - 1; i < COUNT; i++) {
        if (!self->peer)
            read_creature(&self->replicas[i + last], self->entdef->replicas[i + last]);
        if (creatures_differ(&self->sources[i], &self->replicas[i + last]))
            die("%s: the replica of creature %zu is wrong", self->name, i);
    }
}

static double play(void *state)
{
    courier *self = state;
    elapsed lead = {}, time = {};
    for (size_t pass = 0; pass < PASSES; pass++) {
        /* Decoding marks the replicas. Clearing them makes it pay for that in full each time. */
        if (!self->peer)
            require_ok(ent_world_tick(self->entdef->client), "tick");
        elapsed start = stopwatch_start();
        if (self->peer)
            self->bytes = self->peer(self->sources, self->replicas + pass, COUNT);
        else
            self->bytes = send_entdef(self->entdef->sources, self->entdef->replicas + pass);
        stopwatch_stop(start, pass < LEAD_PASSES ? &lead : &time);
    }
    check_replicas(self);
    return time.cpu / (PASSES - LEAD_PASSES) / COUNT;
}

static entdef_ends entdef_ends_create()
{
    scene_def def = {.roles = case_named("game").scene.roles, .entity_count = COUNT};
    def.roles.type = "Creature";
    entdef_ends self = {.scene = scene_create(&def),
                        .sources = allocate(COUNT, sizeof(ent_entity *)),
                        .replicas = allocate(COUNT + PASSES, sizeof(ent_entity *))};
    self.server = cast_create(self.scene, (ent_world_def){});
    self.client = present(ent_world_create(&(ent_world_def){.schema = &game_client_schema}));
    scene_make_round(self.scene);
    const operations *opening = &self.scene->ticks[0].writes;
    for (size_t i = 0; i < COUNT; i++) {
        cast_apply(&self.server, &opening->items[i]);
        self.sources[i] = self.server.members[i].entity;
    }
    for (size_t i = 0; i < COUNT + PASSES; i++)
        self.replicas[i] =
            present(ent_entity_create(self.client, &game_client_creature_entity_type));
    return self;
}

static void entdef_ends_destroy(entdef_ends *self)
{
    cast_destroy(&self->server);
    scene_destroy(self->scene);
    ent_world_destroy(self->client);
    free(self->sources);
    free(self->replicas);
}

void run_message(const bench *self)
{
    entdef_ends ends = entdef_ends_create();
    creature *sources = allocate(COUNT, sizeof *sources);
    for (size_t i = 0; i < COUNT; i++)
        read_creature(&sources[i], ends.sources[i]);
    courier couriers[] = {{"entdef", .entdef = &ends},
                          {"protobuf", .peer = creature_send_protobuf},
                          {"flatbuffers", .peer = creature_send_flatbuffers},
                          {"flatbuffers_verified", .peer = creature_send_flatbuffers_verified}};
    contender contenders[COUNT_OF(couriers)];
    for (size_t i = 0; i < COUNT_OF(couriers); i++) {
        couriers[i].sources = sources;
        couriers[i].replicas = allocate(COUNT + PASSES, sizeof(creature));
        contenders[i] = (contender){couriers[i].name, play, &couriers[i]};
    }
    bench_interleave(self, contenders, COUNT_OF(contenders));
    for (size_t i = 0; i < COUNT_OF(couriers); i++) {
        if (bench_wants(self, couriers[i].name))
            bench_report_as(self, couriers[i].name, "bytes", (double)couriers[i].bytes / COUNT);
        free_creatures(couriers[i].replicas, COUNT + PASSES);
    }
    free_creatures(sources, COUNT);
    entdef_ends_destroy(&ends);
}
