/* Opens the database, and loads the players from it. */
#include "saves.h"

#include <inttypes.h>
#include <stdio.h>

bool saves_open(struct saves *saves, ent_world *world, const char *path)
{
    ent_store_error error;
    ent_store_def def = {.world = world, .location = path};
    *saves = (struct saves){.autosave.name = path};
    saves->autosave.storage = path ? ent_store_open(&def, &error) : nullptr;
    if (path && !saves->autosave.storage)
        fprintf(stderr, "skirmish: %s\n", error.message);
    return !path || saves->autosave.storage;
}

skirmish_player *saves_log_in(struct saves *saves, struct game *game, uint32_t number)
{
    char login[sizeof(skirmish_str20)];
    snprintf(login, sizeof login, "Player %u", (unsigned)number);
    ent_text key = ent_text_of(login);
    ent_store *storage = saves->autosave.storage;
    ent_entity *entity = nullptr;
    ent_status status =
        storage ? ent_store_load_by(storage, &skirmish_player_entity_type, "login", &key, &entity)
                : ENT_ERR_NOT_FOUND;
    if (status == ENT_OK) {
        saves->loaded_players++;
        saves->loaded_coins += skirmish_player_get_inventory_coins(skirmish_player_from(entity));
    } else if (status == ENT_ERR_NOT_FOUND) {
        entity = skirmish_player_entity(game_add_player(game, login));
        status = storage ? ent_store_add(storage, entity) : ENT_OK;
    }
    if (!autosave_check(&saves->autosave, status))
        return nullptr;
    skirmish_player *player = skirmish_player_from(entity);
    game_seat_player(game, player, number);
    return player;
}

void saves_report(const struct saves *saves, const ent_world *world)
{
    uint64_t coins = 0;
    for (skirmish_player *each = nullptr; (each = skirmish_player_next(world, each)) != nullptr;)
        coins += skirmish_player_get_inventory_coins(each);
    if (saves->autosave.storage)
        printf("%s: loaded %" PRIu32 " of the players, with %" PRIu64
               " coins; now the players have %" PRIu64 ".\n",
               saves->autosave.name, saves->loaded_players, saves->loaded_coins, coins);
}
