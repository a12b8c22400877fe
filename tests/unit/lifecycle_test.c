/* States, hooks, teleports, and ids across processes. */
#include "rig.h"

static const char schema[] = "@entity Thing { at: vec3 @position @all_clients @range(-500, 500) }\n"
                             "@entity Hero(Thing) { hp: u8 @all_clients }\n"
                             "@entity Token { at: vec2 @position }\n"
                             "@entity Guild { size: u8 }\n";

static const char *const state_names[] = {"destroyed",   "creating",  "active",
                                          "teleporting", "migrating", "destroying"};

typedef struct diary {
    rig *game;
    const char *text;
    const char *fatal; /* the hook that destroys the entity */
} diary;

typedef struct author {
    diary *book;
    const char *name;
} author;

static void write_line(const author *self, const char *hook, ent_entity *entity)
{
    diary *book = self->book;
    book->text = arena_format(&book->game->memory, "%s%s.%s(%s, %u) ", book->text, self->name, hook,
                              state_names[ent_entity_state(entity)], ent_entity_space(entity));
    ck_assert_ptr_eq(ent_world_find(entity->world, entity->id), entity);
    ck_assert_status(ent_world_tick(entity->world), ENT_ERR_STATE);
    ck_assert_status(ent_entity_activate(entity), ENT_ERR_STATE);
    ck_assert_status(ent_entity_teleport(entity, 99, nullptr), ENT_ERR_STATE);
    if (book->fatal && strcmp(book->fatal, hook) == 0)
        ent_entity_destroy(entity);
}

static void on_create(void *self, ent_entity *entity)
{
    write_line(self, "create", entity);
}

static void on_destroy(void *self, ent_entity *entity)
{
    write_line(self, "destroy", entity);
}

static void on_leave(void *self, ent_entity *entity)
{
    write_line(self, "leave", entity);
}

static void on_enter(void *self, ent_entity *entity)
{
    write_line(self, "enter", entity);
}

static void follow(diary *book, const char *name, const char *type)
{
    author *self = ARENA_NEW(&book->game->memory, author);
    *self = (author){book, name};
    ent_hooks hooks = {type ? ent_schema_find_type(book->game->schema, type) : nullptr,
                       on_create,
                       on_destroy,
                       on_leave,
                       on_enter,
                       nullptr,
                       .context = self};
    ck_assert_ok(ent_world_add_hooks(book->game->world, &hooks));
}

static void expect(diary *book, const char *text)
{
    ck_assert_str_eq(book->text, text);
    book->text = "";
}

START_TEST(hooks_are_inherited_and_unwind_in_reverse)
{
    diary book = {rig_start(schema), "", nullptr};
    follow(&book, "h", "Hero");
    follow(&book, "t", "Thing");
    follow(&book, "all", nullptr);
    follow(&book, "u", "Thing");
    ent_entity *hero = rig_create(book.game, "Hero");
    expect(&book, "all.create(creating, 0) t.create(creating, 0) "
                  "u.create(creating, 0) h.create(creating, 0) ");
    ck_assert_int_eq(ent_entity_state(hero), ENT_STATE_ACTIVE);
    ck_assert_ok(ent_entity_destroy(hero));
    expect(&book, "h.destroy(destroying, 0) u.destroy(destroying, 0) "
                  "t.destroy(destroying, 0) all.destroy(destroying, 0) ");
    ck_assert_int_eq(ent_entity_state(ent_world_find(book.game->world, hero->id)),
                     ENT_STATE_DESTROYED);
    rig_create(book.game, "Guild");
    expect(&book, "all.create(creating, 0) ");
    const ent_schema *other = rig_schema(book.game, schema, false);
    ck_assert_status(ent_world_add_hooks(book.game->world, &(ent_hooks){.type = other->types[0]}),
                     ENT_ERR_ARGUMENT);
    rig_stop(book.game);
}
END_TEST

START_TEST(a_prepared_entity_waits_for_activation_or_the_tick)
{
    diary book = {rig_start(schema), "", nullptr};
    ent_world *world = book.game->world;
    const ent_entity_type *type = ent_schema_find_type(book.game->schema, "Hero");
    follow(&book, "h", "Hero");
    ent_entity *first = ent_entity_prepare(world, type), *restored;
    ck_assert_ok(ent_entity_restore(world, type, 77, &restored));
    ck_assert_ok(ent_entity_destroy(ent_entity_prepare(world, type)));
    ck_assert_status(ent_entity_teleport(first, 1, nullptr), ENT_ERR_STATE);
    expect(&book, "");
    ck_assert_ok(ent_entity_activate(first));
    ck_assert_status(ent_entity_activate(first), ENT_ERR_STATE);
    ent_entity_set_space(restored, 5);
    rig_play(book.game, 2);
    expect(&book, "h.create(creating, 0) h.create(creating, 5) ");
    ck_assert_int_eq(ent_entity_state(restored), ENT_STATE_ACTIVE);
    rig_stop(book.game);
}
END_TEST

START_TEST(destroying_in_a_hook_ends_the_transition_first)
{
    static const char *const cases[][2] = {
        {"create", "t.create(creating, 0) h.create(destroying, 0) h.destroy(destroying, 0) "
                   "t.destroy(destroying, 0) "},
        {"leave", "t.create(creating, 0) h.create(creating, 0) t.leave(teleporting, 0) "
                  "h.leave(destroying, 0) t.enter(destroying, 3) h.enter(destroying, 3) "
                  "h.destroy(destroying, 3) t.destroy(destroying, 3) "},
        {"destroy", "t.create(creating, 0) h.create(creating, 0) t.leave(teleporting, 0) "
                    "h.leave(teleporting, 0) t.enter(teleporting, 3) h.enter(teleporting, 3) "
                    "h.destroy(destroying, 3) t.destroy(destroying, 3) "}};
    diary book = {rig_start(schema), "", cases[_i][0]};
    follow(&book, "t", "Thing");
    follow(&book, "h", "Hero");
    ent_entity *hero = rig_create(book.game, "Hero");
    ent_entity_teleport(hero, 3, nullptr);
    ck_assert_status(ent_entity_destroy(hero), _i < 2 ? ENT_ERR_STATE : ENT_OK);
    expect(&book, cases[_i][1]);
    rig_play(book.game, 1);
    ck_assert_uint_eq(ent_world_entity_count(book.game->world), 0);
    rig_stop(book.game);
}
END_TEST

START_TEST(a_teleport_takes_the_owners_view_along)
{
    rig *game = rig_start(schema);
    client *owner = rig_connect(game, (ent_witness_def){.radius = 20}, nullptr);
    client *left = rig_join(game, (ent_witness_def){.radius = 20});
    ent_entity *hero = rig_create(game, "Hero"), *old = rig_create(game, "Thing");
    ent_entity *fresh = rig_create_at(game, "Thing", 300, 0);
    ent_entity_set_space(fresh, 2);
    ck_assert_ok(ent_witness_set_owned(owner->witness, hero));
    rig_play(game, 1);
    ck_assert(client_copy(left, hero) && client_copy(owner, old) && !client_copy(owner, fresh));

    ck_assert_status(ent_entity_teleport(hero, 2, &(ent_vec3){501, 0, 0}), ENT_ERR_RANGE);
    ck_assert_uint_eq(ent_entity_space(hero), 0);
    ck_assert_ok(ent_entity_teleport(hero, 2, &(ent_vec3){301, 4, 0}));
    rig_play(game, 1);
    ck_assert(!client_copy(left, hero) && !client_copy(owner, old) && client_copy(owner, fresh));
    ck_assert_float_eq(((const ent_vec3 *)value_of(client_copy(owner, hero), "at"))->x, 301);
    ck_assert_status(ent_entity_teleport(client_copy(owner, hero), 0, nullptr), ENT_ERR_STATE);

    ent_entity *token = rig_create(game, "Token"), *guild = rig_create(game, "Guild");
    ck_assert_ok(ent_entity_teleport(token, 1, &(ent_vec3){1, 2, 3}));
    ck_assert_float_eq(((const ent_vec2 *)value_of(token, "at"))->y, 3);
    ck_assert_status(ent_entity_teleport(guild, 1, &(ent_vec3){}), ENT_ERR_ARGUMENT);
    rig_stop(game);
}
END_TEST

START_TEST(each_process_keeps_to_its_own_ids)
{
    rig *game = rig_start(schema);
    const ent_entity_type *type = game->schema->types[0];
    const ent_id ours = (ent_id)3 << 48, next = (ent_id)4 << 48;
    ent_world *world = ent_world_create(&(ent_world_def){.schema = game->schema, .process = 3});
    ent_entity *guest;
    ck_assert(ent_entity_create(world, type)->id == ours + 1);
    ck_assert_ok(ent_entity_restore(world, type, next + 50, &guest));
    ck_assert(ent_entity_create(world, type)->id == ours + 2);
    ck_assert_ok(ent_entity_restore(world, type, next - 2, &guest));
    ck_assert(ent_entity_create(world, type)->id == next - 1);
    ck_assert_ptr_null(ent_entity_create(world, type));
    ent_world_destroy(world);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("lifecycle");
    tcase_add_test(tests, hooks_are_inherited_and_unwind_in_reverse);
    tcase_add_test(tests, a_prepared_entity_waits_for_activation_or_the_tick);
    tcase_add_loop_test(tests, destroying_in_a_hook_ends_the_transition_first, 0, 3);
    tcase_add_test(tests, a_teleport_takes_the_owners_view_along);
    tcase_add_test(tests, each_process_keeps_to_its_own_ids);
    Suite *suite = suite_create("lifecycle");
    suite_add_tcase(suite, tests);
    return suite;
}
