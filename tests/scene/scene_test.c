/* Scenes: records, the tree, blocks, refs, faults, and that nothing is lost or half loaded. */
#include <entdef/lifecycle.h>
#include <entdef/random.h>

#include "stage.h"
#include "support/files.h"

#define RECORD(path, type, values) "{`entity`:`" path "`,`type`:`" type "`,`serialized`:" values "}"
#define LEAN ENT_SCENE_OMIT_DEFAULTS

/* clang-format off */
static const char village[] = "["
    RECORD("/people/ann", "HEALTH", "{`hp`:7}") ","
    RECORD("/people/ann", "big_hero", "{`name`:`Ann`,`Health`:{`hp`:8},`left`:{`power`:4}}") ",\n"
    RECORD("/people/ann", "link", "{`to`:`/lamps/one`,`hero`:`/people/bob`}") ",\n"
    RECORD("/lamps//one/", "light", "{`angle`:30,`aim`:`/nowhere/yet`}") ",\n"
    RECORD("/lamps/one", "bag", "{`coins`:9}") ",\n"
    RECORD("/people/bob", "hero", "{`Link`:{`to`:`/nowhere/yet`}}") ",\n"
    RECORD("/people/ann", "fuel", "{}") ",\n"
    RECORD("/", "marker", "{}") "]";

static const char village_saved[] = "["
    RECORD("/", "Marker", "{}") ","
    RECORD("/lamps/one", "Bag", "{`coins`:9}") ","
    RECORD("/lamps/one", "Light", "{`angle`:30,`label`:`beam`,`aim`:`/nowhere/yet`,`spot`:0}") ","
    RECORD("/people/ann", "BigHero", "{`left`:{`power`:4},`name`:`Ann`}") ","
    RECORD("/people/ann", "Fuel", "{}") ","
    RECORD("/people/ann", "Health", "{`hp`:7}") ","
    RECORD("/people/ann", "Link", "{`to`:`/lamps/one`,`hero`:`/people/bob`}") ","
    RECORD("/people/bob", "Hero", "{`Link`:{`to`:`/nowhere/yet`}}") "]";

/* Touches all that `village` made, and makes one of everything. */
#define LAYER \
    RECORD("/people/ann", "bag", "{`words`:[`a`,`b`]}") "," \
    RECORD("/lamps/one", "light", "{`label`:`a long new label`,`aim`:`/far/away`}") "," \
    RECORD("/nowhere/yet", "tank", "{`gun`:{`power`:2}}") "," \
    RECORD("/people/cy/pack", "bag", "{}") "," \
    RECORD("/people/cy", "hero", "{`name`:`Cy`}")

static const char *const faults[][2] = {
    {"{}", "1:1: expected an array of records, found an object; write it like [{`entity`: `/a/b`, `type`: `name`}]\n"},
    {"[7]", "1:2: expected a record, found 7; write it like {`entity`: `/a/b`, `type`: `name`, `serialized`: {}}\n"},
    {"[{`entity`:`/a`,`tpye`:`hero`}]", "1:17: a record has no key 'tpye'; did you mean 'type'?\n"},
    {"[{`entity`:`/a`,`entity`:`/b`}]", "1:17: 'entity' is given twice; remove one\n"},
    {"[{`entity`:`/a`}]", "1:2: /a: this record has no 'type'; add `type`: `name`\n"},
    {"[{`entity`:1}]", "1:12: expected a string, found 1; write it like `/a/b`\n"},
    {"[" RECORD("a", "hero", "{}") "]", "1:12: 'a' is not a path; start it with '/'\n"},
    {"[" RECORD("/a/../b", "hero", "{}") "]", "1:12: '/a/../b' is not a path; write it without '.' or '..'\n"},
    {"[" RECORD("/a", "helth", "{}") "]", "1:24: /a: the schema has no entity, component or variant 'helth'; did you mean 'Health'?\n"},
    {"[" RECORD("/a", "npc", "{}") "]", "1:24: /a: 'npc' could be 'NPC' or 'Npc'; write it as the schema does\n"},
    {"[" RECORD("/a", "hero", "[]") "]", "1:44: /a: Hero: expected an object, found an array; write it like {`field`: value}\n"},
    {"[" RECORD("/a", "hero", "{`Bag`:{`words`:[``,1]}}") "]", "1:64: /a: Hero.Bag.words[1]: expected text, found 1; write it like `text`\n"},
    {"[" RECORD("/a", "health", "{`hp`:1001}") ",\n" RECORD("/b", "health", "{`HP`:1}") "]",
     "1:52: /a: Health.hp: 1001 is out of range; use 0 to 1000\n"
     "2:46: /b: Health: Health has no field 'HP'; did you mean 'hp'?\n"},
    {"[" RECORD("/a", "hero", "{}") ",\n" RECORD("/a", "rock", "{}") "]", "2:11: /a: this path already has the entity Hero; give the Rock a path of its own\n"},
    {"[" RECORD("/a", "fuel", "{}") ",\n" RECORD("/a", "fuel", "{}") "]", "2:23: /a: Fuel: this path already has a record of this type; merge the two\n"},
    {"[" RECORD("/a", "hero", "{}") ",\n" RECORD("/a", "gear", "{}") "]", "2:23: /a: Gear: Hero has this component in both 'left' and 'right'; put `left`: {...} in the entity's record\n"},
    {"[" RECORD("/a", "link", "{`hero`:`/b`}") "," RECORD("/b", "rock", "{}") "]", "1:52: /a: Link.hero: '/b' has the type Rock; point to an entity of the type Hero, or of a child of it\n"},
    {"[" RECORD("/a", "link", "{`to`:7}") "]", "1:50: /a: Link.to: expected what the ref points to, found 7; write it like `/a/b`, or null for none\n"},
    {"[" RECORD("/a", "link", "{`to`:`b`}") "]", "1:50: /a: Link.to: 'b' is not a path; start it with '/'\n"},
};

static const char slots_and_kin[] = "["
    RECORD("/t", "tank", "{}") ",\n"
    RECORD("/t", "gear", "{`power`:6}") ",\n"
    RECORD("/t", "life", "{`hp`:1}") ","
    RECORD("/g", "giant", "{}") ","
    RECORD("/n", "Npc", "{}") "]";
/* clang-format on */

START_TEST(records_make_entities_overrides_and_blocks)
{
    stage *set = stage_start(&level_schema);
    ck_assert_ok(stage_load(set, village));
    ck_assert_str_eq(set->reports, "5:66: note: /people/bob: Hero: no record defines "
                                   "'/nowhere/yet', so it is an empty node\n");
    level_hero *ann = level_hero_from(stage_entity(set, "/people/ann"));
    ent_node *lamp = ent_scene_find(set->scene, "/lamps/one");
    ck_assert_uint_eq(ent_world_entity_count(set->world), 2);
    ck_assert_int_eq(level_hero_get_health_hp(ann), 7);
    ck_assert_uint_eq(level_hero_get_left_power(ann), 4);
    ck_assert_uint_eq(ent_entity_space(level_hero_entity(ann)), 7);
    ck_assert(level_hero_get_link_hero(ann) == stage_entity(set, "/people/bob")->id);
    ck_assert_ptr_eq(ent_scene_find_id(set->scene, level_hero_get_link_to(ann)), lamp);
    ck_assert_ptr_null(ent_world_find(set->world, level_hero_get_link_to(ann)));

    level_bag bag = {ent_node_part(lamp, &level_bag_component)};
    ck_assert_uint_eq(level_bag_get_coins(bag), 9);
    ck_assert_str_eq(level_bag_get_words(bag)->items[0].chars, "first");
    const level_light *light = ent_node_part(lamp, ent_scene_component(set->scene, "light")).block;
    ck_assert(light->arm == LEVEL_LIGHT_SPOT && light->spot.angle == 30);
    ck_assert_str_eq(stage_save(set, LEAN), village_saved);
    stage_stop(set);
}

START_TEST(slots_kin_and_former_names_are_found)
{
    stage *set = stage_start(&level_schema);
    ck_assert_ok(stage_load(set, slots_and_kin));
    ck_assert_str_eq(set->reports, "3:23: note: /t: Health: this is a block of its own, and leaves "
                                   "the entity's Shielded alone\n");
    level_tank *tank = level_tank_from(stage_entity(set, "/t"));
    ck_assert_uint_eq(level_tank_get_gun_power(tank), 6);
    ck_assert_int_eq(level_tank_get_shielded_hp(tank), 100);
    ck_assert_str_eq(stage_entity(set, "/g")->type->name, "BigHero");
    ck_assert(ent_node_part(ent_scene_find(set->scene, "/n"), &level_Npc_component).entity);
    stage_stop(set);
}

START_TEST(paths_form_a_tree)
{
    stage *set = stage_start(&level_schema);
    ck_assert_ok(stage_load(set, village));
    ent_node *people = ent_scene_find(set->scene, "/people/"),
             *ann = ent_node_next_child(people, nullptr);
    ent_node *bob = ent_node_next_child(people, ann), *made;
    ck_assert_str_eq(ent_node_path(ann), "/people/ann");
    ck_assert_str_eq(ent_node_name(bob), "bob");
    ck_assert_ptr_null(ent_node_next_child(people, bob));
    ck_assert_str_eq(ent_node_path(ent_node_parent(people)), "/");
    ck_assert_ptr_eq(ent_scene_node_of(set->scene, ent_node_entity(bob)), bob);
    ck_assert_ptr_null(ent_scene_find(set->scene, "/People"));
    ck_assert_status(ent_scene_add(set->scene, "people", &made), ENT_ERR_ARGUMENT);
    ck_assert_status(ent_scene_add(set->scene, "/\xff", &made), ENT_ERR_ARGUMENT);
    const char *longest = arena_format(&set->rig->memory, "/%s", rig_text(set->rig, 'x', 1023));
    ck_assert_ok(ent_scene_add(set->scene, longest, &made));
    ck_assert_status(
        ent_scene_add(set->scene, arena_format(&set->rig->memory, "%sx", longest), &made),
        ENT_ERR_ARGUMENT);

    ent_node_remove(people);
    ck_assert_ptr_null(ent_scene_find(set->scene, "/people/bob"));
    ck_assert_uint_eq(ent_world_entity_count(set->world), 0);
    ck_assert_uint_eq(ent_world_entity_count(ent_scene_blocks(set->scene)), 3);
    ent_node_remove(ent_scene_find(set->scene, "/"));
    ck_assert_str_eq(stage_save(set, 0), "[]");
    ck_assert_ok(stage_load(set, village));
    ck_assert_str_eq(stage_save(set, LEAN), village_saved);
    stage_stop(set);
}

START_TEST(code_attaches_and_detaches_blocks)
{
    stage *set = stage_start(&level_schema);
    ent_node *node;
    level_bag bag;
    ent_entity *hero = level_hero_entity(level_hero_create(set->world));
    ck_assert_ok(ent_scene_add(set->scene, "/a", &node));
    ck_assert_ok(ent_world_tick(set->world));
    ck_assert_ok(ent_node_attach(node, &level_bag_component, &bag.part));
    ck_assert_ok(level_bag_push_words(bag, "second"));
    ck_assert_ok(level_bag_set_coins(bag, 4));
    ck_assert_uint_eq(stage_change_count(set->world), 0);
    ck_assert_ptr_eq(ent_scene_node_of(set->scene, bag.part.entity), node);
    ck_assert_str_eq(stage_save(set, 0),
                     "[" RECORD("/a", "Bag", "{`words`:[`first`,`second`],`coins`:4}") "]");
    ck_assert_status(ent_node_attach(node, &level_bag_component, nullptr), ENT_ERR_DUPLICATE);
    ck_assert_status(ent_node_set_entity(node, hero), ENT_ERR_DUPLICATE);
    ck_assert_status(stage_load(set, "[" RECORD("/a", "hero", "{}") "]"), ENT_ERR_DUPLICATE);

    ck_assert_ok(ent_node_detach(node, &level_bag_component));
    ck_assert_status(ent_node_detach(node, &level_bag_component), ENT_ERR_NOT_FOUND);
    ck_assert_uint_eq(level_bag_get_coins(bag), 4);
    ck_assert_ok(ent_world_tick(set->world));
    ck_assert_uint_eq(stage_change_count(ent_scene_blocks(set->scene)), 0);
    ck_assert_ok(ent_node_set_entity(node, hero));
    ck_assert_status(ent_node_attach(node, &level_bag_component, nullptr), ENT_ERR_DUPLICATE);
    ck_assert_ptr_eq(ent_node_part(node, &level_bag_component).entity, hero);
    ck_assert_str_eq(stage_save(set, LEAN), "[" RECORD("/a", "Hero", "{}") "]");
    stage_stop(set);
}

START_TEST(a_save_accounts_for_every_ref)
{
    stage *set = stage_start(&level_schema);
    ck_assert_ok(stage_load(set, "[" RECORD("/a", "link", "{`to`:`/b`}") "]"));
    level_link link = {ent_node_part(ent_scene_find(set->scene, "/a"), &level_link_component)};
    ck_assert_ok(stage_load(set, "[" RECORD("/b", "rock", "{}") "]"));
    ent_id first = stage_entity(set, "/b")->id;
    ck_assert(level_link_get_to(link) == first);
    level_link_set_hero(link, first);
    ck_assert_str_eq(stage_save(set, 0),
                     "/a: Link.hero: this ref<Hero> points to '/b', which has the type Rock");

    level_hero *stray = level_hero_create(set->world);
    level_link_set_hero(link, level_hero_id(stray));
    ck_assert_str_eq(stage_save(set, 0), "/a: Link.hero: the Hero that this points to has no path");
    level_hero_destroy(stray);
    ent_entity_destroy(stage_entity(set, "/b"));
    ck_assert_str_eq(stage_save(set, 0), "[" RECORD("/a", "Link", "{`to`:`/b`,`hero`:null}") "]");
    ck_assert_ok(stage_load(set, "[" RECORD("/b", "rock", "{}") "]"));
    ck_assert(stage_entity(set, "/b")->id != first);
    stage_stop(set);
}

static void greet(void *context, ent_entity *entity)
{
    stage *set = context;
    size_t used = strlen(set->reports);
    snprintf(set->reports + used, sizeof set->reports - used, "%s has %d. ",
             ent_node_path(ent_scene_node_of(set->scene, entity)),
             level_health_get_hp(level_health_of(entity, 0)));
}

static void clear_people(void *context, ent_entity *entity)
{
    greet(context, entity);
    ent_node_remove(ent_scene_find(((stage *)context)->scene, "/people"));
}

START_TEST(hooks_see_a_whole_load_and_may_change_the_tree)
{
    stage *set = stage_start(&level_schema);
    ent_hooks hooks = {.on_create = greet, .on_destroy = clear_people, .context = set};
    ck_assert_ok(ent_world_add_hooks(set->world, &hooks));
    ck_assert(stage_load(set, "[" RECORD("/a", "hero", "{`x`:1}") "]") != ENT_OK);
    ck_assert_ok(ent_world_tick(set->world));
    ck_assert_ptr_null(strstr(set->reports, "/a has"));
    ck_assert_ok(stage_load(set, village));
    ck_assert_str_eq(strchr(set->reports, '\n') + 1, "/people/ann has 7. /people/bob has 50. ");

    set->reports[0] = 0;
    ent_node_remove(ent_scene_find(set->scene, "/people"));
    ck_assert_str_eq(set->reports, "/people/bob has 50. /people/ann has 7. ");
    ck_assert_uint_eq(ent_world_entity_count(set->world), 0);
    stage_stop(set);
}

START_TEST(each_fault_is_named)
{
    stage *set = stage_start(&level_schema);
    ck_assert(stage_load(set, faults[_i][0]) != ENT_OK);
    ck_assert_str_eq(set->reports, faults[_i][1]);
    ck_assert_ptr_null(ent_node_next_child(ent_scene_find(set->scene, "/"), nullptr));
    stage_stop(set);
}

static void check_untouched(stage *set, const char *saved, ent_id next_id)
{
    ck_assert_str_eq(stage_save(set, 0), saved);
    ck_assert_uint_eq(stage_change_count(set->world), 0);
    ck_assert_uint_eq(stage_change_count(ent_scene_blocks(set->scene)), 0);
    ck_assert_uint_eq(ent_world_entity_count(set->world), 2);
    ck_assert(!ent_scene_find(set->scene, "/far") && !ent_scene_find(set->scene, "/people/cy"));
    ck_assert(ent_world_next_id(set->world) == next_id);
}

/* Each allocation fails in turn, in a fresh world so that no pool hides one. */
START_TEST(a_failed_load_changes_nothing)
{
    const char *layered = nullptr;
    size_t nth = 0;
    for (ent_status status = ENT_ERR_MEMORY; status; nth++) {
        stage *set = stage_start(&level_schema);
        ledger *book = &set->rig->book;
        ck_assert_ok(stage_load(set, village));
        ck_assert_ok(ent_world_tick(set->world));
        const char *saved = stage_save(set, 0);
        ent_id next_id = ent_world_next_id(set->world);
        book->fail_at = nth ? book->calls + nth : 0;
        status = stage_load(set, nth ? "[" LAYER "]" : "[" LAYER "," RECORD("/z", "fuel", "1") "]");
        book->fail_at = 0;
        if (status) {
            ck_assert_status(status, nth ? ENT_ERR_MEMORY : ENT_ERR_MALFORMED);
            check_untouched(set, saved, next_id);
            ck_assert_ok(stage_load(set, "[" LAYER "]"));
        }
        layered = stage_save(set, LEAN);
        ck_assert_ptr_nonnull(strstr(layered, RECORD("/people/ann", "Bag", "{`words`:[`a`,`b`]}")));
        ck_assert_ptr_nonnull(strstr(layered, RECORD("/people/cy", "Hero", "{`name`:`Cy`}")));
        stage_stop(set);
    }
    ck_assert_uint_gt(nth, 20);
}

START_TEST(a_damaged_scene_loads_or_names_a_place)
{
    static const char damage[] = "{}[]\",:\\0-. /e\n\xff";
    stage *set = stage_start(&level_schema);
    const char *saved = stage_save(set, 0);
    ent_random random = {.state = 1};
    uint32_t loaded = 0;
    for (uint32_t i = 0; i < 3000; i++) {
        char text[sizeof village];
        memcpy(text, village, sizeof text);
        text[i % (sizeof text - 1)] = damage[ent_random_below(&random, sizeof damage - 1)];
        if (stage_load(set, text) == ENT_OK) {
            loaded++;
            ent_node_remove(ent_scene_find(set->scene, "/"));
            ent_world_tick(set->world);
        } else if (set->reports[0] < '1' || set->reports[0] > '9' || !strstr(set->reports, "; ")) {
            ck_abort_msg("%s gave %s", text, set->reports);
        }
        if (stage_change_count(set->world) || strcmp(stage_save(set, 0), saved) != 0)
            ck_abort_msg("%s left something behind", text);
    }
    ck_assert(loaded > 50 && loaded < 1000);
    stage_stop(set);
}

START_TEST(a_scene_is_made_whole_or_not_at_all)
{
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &level_schema});
    ledger book = {};
    for (ent_scene *scene = nullptr; !scene;) {
        book = (ledger){.fail_at = book.fail_at + 1};
        scene = ent_scene_create(
            &(ent_scene_def){.world = world, .allocator = ledger_allocator(&book)});
        ent_scene_destroy(scene);
        ck_assert_uint_eq(book.bytes, 0);
    }
    ck_assert_uint_gt(book.fail_at, 5);
    ent_world_destroy(world);
}

/* ---- Random worlds ---- */

static ent_node *random_node(ent_random *random, stage *set)
{
    static const char *const names[] = {"a", "B", "é", "a b", "\"\\\n", "a.b", "10", "9"};
    const char *path = "";
    for (uint32_t depth = ent_random_below(random, 4); depth; depth--)
        path = arena_format(&set->rig->memory, "%s/%s", path, names[ent_random_below(random, 8)]);
    ent_node *node;
    ck_assert_ok(ent_scene_add(set->scene, *path ? path : "/", &node));
    return node;
}

/* Points each ref at a node that it may point to, or at none. */
static void aim_refs(ent_random *random, stage *set, ent_cursor at)
{
    if (at.status)
        return;
    if (at.type->kind == ENT_KIND_REF) {
        ent_node *node = random_node(random, set);
        const ent_entity *entity = ent_node_entity(node);
        bool fits = !entity || !at.type->name || strcmp(entity->type->name, at.type->name) == 0;
        ck_assert_ok(ent_set(at, &(ent_id){fits ? ent_node_id(node) : 0}));
    }
    for (uint32_t i = 0; i < at.type->member_count; i++)
        aim_refs(random, set, ent_edit_member(at, i));
    for (size_t i = 0; !ent_edit_item(at, i).status; i++)
        aim_refs(random, set, ent_edit_item(at, i));
}

static void fill_scene(ent_random *random, stage *set, const ent_schema *schema)
{
    for (int i = 0; i < 25; i++) {
        ent_entity *entity = ent_entity_create(
            set->world, schema->types[ent_random_below(random, schema->type_count)]);
        if (ent_node_set_entity(random_node(random, set), entity))
            ent_entity_destroy(entity);
        const char *name =
            i % 3 ? schema->components[ent_random_below(random, schema->component_count)]->name
                  : schema->variants[ent_random_below(random, schema->variant_count)]->name;
        ent_node_attach(random_node(random, set), ent_scene_component(set->scene, name), nullptr);
    }
    ent_world *const worlds[] = {set->world, ent_scene_blocks(set->scene)};
    for (size_t i = 0; i < 2; i++) {
        for (ent_entity *each = nullptr; (each = ent_world_next(worlds[i], nullptr, each));) {
            ck_assert_ok(ent_random_fill(random, each, 80));
            for (uint32_t bit = 0; bit < each->type->layout->property_count; bit++)
                aim_refs(random, set, ent_edit(each, bit));
        }
    }
}

static bool has_refs(const ent_type *type)
{
    bool has = type && (type->kind == ENT_KIND_REF || has_refs(type->item));
    for (uint32_t i = 0; type && i < type->member_count; i++)
        has |= has_refs(type->members[i].type);
    return has;
}

/* Compares by the runtime's own rule, that writing an equal value marks nothing. */
static void check_same_values(const stage *from, const stage *to, const ent_world *world)
{
    for (ent_entity *each = nullptr; (each = ent_world_next(world, nullptr, each));) {
        const ent_layout *layout = each->type->layout;
        ent_node *node =
            ent_scene_find(to->scene, ent_node_path(ent_scene_node_of(from->scene, each)));
        ent_entity *twin =
            world == from->world
                ? ent_node_entity(node)
                : ent_node_part(node, ent_scene_component(to->scene, layout->name)).entity;
        ck_assert_str_eq(twin->type->name, each->type->name);
        for (uint32_t bit = 0; bit < layout->property_count; bit++) {
            if (!has_refs(layout->properties[bit].type))
                ent_set(ent_edit(twin, bit), ent_edit(each, bit).value);
        }
        ck_assert(!twin->is_changed);
    }
}

START_TEST(save_load_save_gives_the_same_bytes)
{
    static const char *const paths[] = {"tests/simulation/everything.def", "tests/emit/kinds.def",
                                        "tests/scene/level.def", "schemas/skirmish.def"};
    rig *game = rig_start("@entity Unused {}");
    buffer source_text = {.memory = &game->memory};
    ck_assert_int_eq(file_read(paths[_i], 1 << 20, &source_text), 0);
    const ent_schema *schema = rig_schema(game, source_text.bytes, false);
    for (uint32_t seed = 0; seed < 25; seed++) {
        stage *first = stage_start(schema), *second = stage_start(schema);
        ent_json_text saved = {}, again = {};
        fill_scene(&(ent_random){.state = seed, .large_bytes = 200}, first, schema);
        ck_assert_ok(ent_scene_save(first->scene, seed % 2 ? LEAN : 0, &saved, nullptr));
        ent_scene_load(second->scene, saved.chars, saved.size, nullptr);
        ck_assert_ok(ent_scene_save(second->scene, seed % 2 ? LEAN : 0, &again, nullptr));
        ck_assert_msg(strcmp(saved.chars, again.chars) == 0, "seed %u: %s", seed, second->reports);
        ck_assert_uint_gt(saved.size, 2000);
        ck_assert_ok(ent_world_tick(second->world));
        check_same_values(first, second, first->world);
        check_same_values(first, second, ent_scene_blocks(first->scene));
        ent_json_text_fini(&saved);
        ent_json_text_fini(&again);
        stage_stop(first);
        stage_stop(second);
    }
    rig_stop(game);
}

START_TEST(a_scene_names_added_prefabs_and_omits_reloaded_defaults)
{
    rig *game = rig_start("@entity Wolf { hp: u8 = 4 }");
    stage *level = stage_start(game->schema);
    const char *text = "[{`entity`:`/a`,`type`:`Winter`,`serialized`:{}},"
                       "{`entity`:`/b`,`type`:`Wolf`,`serialized`:{`hp`:4}}]";
    ck_assert(stage_load(level, text) != ENT_OK);
    stage_stop(level);
    level = stage_start(game->schema);
    ck_assert_ok(rig_reload(game, level->world,
                            "@entity Wolf { hp: u8 = 5 }\n@entity Winter(Wolf) { hp = 9 }", nullptr,
                            nullptr));
    ck_assert_ok(stage_load(level, text));
    ck_assert_double_eq(number_of(stage_entity(level, "/a"), "hp"), 9);
    ck_assert_mentions(stage_save(level, LEAN), text);
    stage_stop(level);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("scene");
    TCase *cases = tcase_create("scene");
    tcase_add_test(cases, a_scene_names_added_prefabs_and_omits_reloaded_defaults);
    tcase_add_test(cases, records_make_entities_overrides_and_blocks);
    tcase_add_test(cases, slots_kin_and_former_names_are_found);
    tcase_add_test(cases, paths_form_a_tree);
    tcase_add_test(cases, code_attaches_and_detaches_blocks);
    tcase_add_test(cases, a_save_accounts_for_every_ref);
    tcase_add_test(cases, hooks_see_a_whole_load_and_may_change_the_tree);
    tcase_add_loop_test(cases, each_fault_is_named, 0, COUNT_OF(faults));
    tcase_add_test(cases, a_failed_load_changes_nothing);
    tcase_add_test(cases, a_damaged_scene_loads_or_names_a_place);
    tcase_add_test(cases, a_scene_is_made_whole_or_not_at_all);
    tcase_add_loop_test(cases, save_load_save_gives_the_same_bytes, 0, 4);
    suite_add_tcase(suite, cases);
    return suite;
}
