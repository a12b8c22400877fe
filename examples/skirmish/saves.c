/* The demo's use of libentdef-store. The tick copies the changes, and a thread writes them. */
#include "saves.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SAVE_TICKS = 40
};

static bool check(const struct saves *saves, ent_status status)
{
    if (status != ENT_OK)
        fprintf(stderr, "skirmish: %s: %s\n", saves->path, ent_storage_message(saves->storage));
    return status == ENT_OK;
}

bool saves_open(struct saves *saves, ent_world *world, const char *path)
{
    ent_storage_error error;
    *saves = (struct saves){.path = path};
    if (path)
        saves->storage =
            ent_storage_open(&(ent_storage_def){.world = world, .location = path}, &error);
    if (path && !saves->storage)
        fprintf(stderr, "skirmish: %s\n", error.message);
    return !path || saves->storage;
}

skirmish_player *saves_log_in(struct saves *saves, struct game *game, uint32_t number)
{
    char login[sizeof(skirmish_str20)];
    snprintf(login, sizeof login, "Player %u", (unsigned)number);
    ent_text key = ent_text_of(login);
    ent_entity *entity = NULL;
    ent_status status = saves->storage
                            ? ent_storage_load_by(saves->storage, &skirmish_player_entity_type,
                                                  "login", &key, &entity)
                            : ENT_ERR_NOT_FOUND;
    if (status == ENT_OK) {
        saves->loaded_players++;
        saves->loaded_coins += skirmish_player_get_inventory_coins(skirmish_player_from(entity));
    } else if (status == ENT_ERR_NOT_FOUND) {
        entity = skirmish_player_entity(game_add_player(game, login));
        status = saves->storage ? ent_storage_add(saves->storage, entity) : ENT_OK;
    }
    if (!check(saves, status))
        return NULL;
    skirmish_player *player = skirmish_player_from(entity);
    game_seat_player(game, player, number);
    return player;
}

static void *write_save(void *save)
{
    ent_save_write(save);
    return NULL;
}

/* What a failed save held goes into the next, so the game plays on. */
static void finish_save(struct saves *saves)
{
    pthread_join(saves->writer, NULL);
    check(saves, ent_storage_finish(saves->storage, saves->save));
    saves->save = NULL;
}

void saves_tick(struct saves *saves, const ent_world *world)
{
    if (saves->save && ent_save_is_written(saves->save))
        finish_save(saves);
    if (!saves->storage || saves->save || ent_world_tick_count(world) % SAVE_TICKS)
        return;
    if (check(saves, ent_storage_capture(saves->storage, &saves->save)) &&
        pthread_create(&saves->writer, NULL, write_save, saves->save) != 0) {
        check(saves, ent_storage_finish(saves->storage, saves->save));
        saves->save = NULL;
    }
}

void saves_report(const struct saves *saves, const ent_world *world)
{
    uint64_t coins = 0;
    for (skirmish_player *each = NULL; (each = skirmish_player_next(world, each)) != NULL;)
        coins += skirmish_player_get_inventory_coins(each);
    if (saves->storage)
        printf("%s: loaded %" PRIu32 " of the players, with %" PRIu64
               " coins; now the players have %" PRIu64 ".\n",
               saves->path, saves->loaded_players, saves->loaded_coins, coins);
}

bool saves_close(struct saves *saves)
{
    if (saves->save)
        finish_save(saves);
    bool is_saved = !saves->storage || check(saves, ent_storage_save(saves->storage));
    ent_storage_close(saves->storage);
    return is_saved;
}
