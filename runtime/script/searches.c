/* The functions of a world's module that search by place. */
#include <entdef/search.h>

#include "functions.h"

#include <math.h>

enum {
    USUAL_FOUND = 64 /* a search with more to give is made again */
};

bool ent_script_float_in(ent_run *run, const ent_datum *datum, float *number)
{
    ent_type type = {.kind = ENT_KIND_F32, .scalar = ENT_KIND_F32, .size = sizeof *number};
    return ent_script_scalar(run, nullptr, &type, datum, number);
}

bool ent_script_optional_float(ent_run *run, const ent_datum *datum, float *number)
{
    return ent_datum_is_none(datum) || ent_script_float_in(run, datum, number);
}

/* ---- Places ---- */

typedef struct place_reader {
    ent_viewpoint place;
    uint32_t count;
} place_reader;

static bool read_place_part(ent_run *run, void *context, const ent_datum *key,
                            const ent_datum *value)
{
    place_reader *reader = context;
    float *lanes[] = {&reader->place.x, &reader->place.z, &reader->place.y};
    uint64_t space = 0;
    (void)key;
    if (reader->count++)
        return reader->count > 4 || ent_script_float_in(run, value, lanes[reader->count - 2]);
    bool is_read = ent_script_unsigned(run, "space", value, UINT32_MAX, &space);
    reader->place.space = (uint32_t)space;
    return is_read;
}

/* An entity's, or one written as space, x, z and perhaps y. `height` is for one with no y. */
bool ent_script_place_in(ent_run *run, const ent_datum *datum, float height, ent_viewpoint *place)
{
    static const char wanted[] = "an entity, or a list of space, x, z and perhaps y";
    place_reader reader = {.place.y = NAN};
    if (datum->form == ENT_FORM_PROXY) {
        const ent_entity *entity = ent_script_entity_in(run, datum);
        if (!entity)
            return false;
        reader.place = ent_entity_viewpoint(entity);
    } else if (datum->form != ENT_FORM_SEQUENCE && datum->form != ENT_FORM_TABLE) {
        return ent_script_expected(run, nullptr, wanted, datum);
    } else if (!ent_script_each(run, datum, ENT_FORM_SEQUENCE, read_place_part, &reader)) {
        return false;
    } else if (reader.count < 3 || reader.count > 4) {
        return ent_script_fail(run, nullptr, ENT_FAULT_VALUE, "a place is %s", wanted);
    }
    *place = reader.place;
    place->y = isnan(place->y) ? height : place->y;
    return true;
}

/* ---- Lists of entities ---- */

/* The binding keeps the memory, since making a list may jump out. */
ent_entity **ent_script_reserve_found(ent_run *run, size_t count)
{
    ent_script *script = run->script;
    if (ENT_RESERVE(&script->heap, &script->found, count + 1) &&
        ENT_RESERVE(&script->heap, &script->listed, count + 1))
        return script->found.items;
    ent_script_refused(run, nullptr, ENT_ERR_MEMORY);
    return nullptr;
}

/* Of the first `count` in the binding's `found`. */
void *ent_script_give_found(ent_run *run, size_t count, const ent_component *component)
{
    ent_script *script = run->script;
    for (size_t i = 0; i < count; i++) {
        const ent_entity *entity = script->found.items[i];
        script->listed.items[i] = (ent_listed){entity->id, entity->type, entity->slot};
    }
    return ent_script_give_listed(run, count, component);
}

void *ent_script_give_listed(ent_run *run, size_t count, const ent_component *component)
{
    ent_script *script = run->script;
    uint32_t serial = ++script->list_count;
    void *list = ent_script_give(run, &(ent_datum){.form = ENT_FORM_SEQUENCE});
    for (size_t i = 0; list && i < count; i++) {
        if (serial != script->list_count) {
            script->language->drop(run, list);
            ent_script_fail(run, nullptr, ENT_FAULT_STATE, "a finalizer began another search");
            return nullptr;
        }
        ent_listed each = script->listed.items[i];
        ent_proxy proxy = {script, each.id, each.type, .slot = each.slot};
        ent_datum id = ent_datum_of_unsigned(each.id);
        if (!(each.type ? ent_script_append_matches(run, list, proxy, component)
                        : ent_script_append(run, list, &id)))
            return nullptr;
    }
    return list;
}

/* ---- Searches ---- */

typedef struct request {
    float sizes[3];
    bool is_box;
    uint64_t nearest; /* how many; or zero for all */
} request;

static ent_status ask(ent_world *world, ent_search *search, const request *asked)
{
    if (asked->is_box)
        return ent_search_box(world, search, asked->sizes[0], asked->sizes[1], asked->sizes[2]);
    return (asked->nearest ? ent_search_nearest : ent_search_radius)(world, search,
                                                                     asked->sizes[0]);
}

static void *search_around(ent_run *run, const ent_datum *center, const ent_datum *kind,
                           request asked)
{
    ent_script_class subject = {};
    ent_search search = {};
    if (!ent_script_place_in(run, center, NAN, &search.center) ||
        !ent_script_is_open(run, run->script) ||
        (!ent_datum_is_none(kind) && !ent_script_find_class(run, kind, &subject)))
        return nullptr;
    ent_world *world = run->script->def.world;
    size_t all = ent_world_entity_count(world);
    search.type = subject.type;
    search.component = subject.component;
    search.except = center->form == ENT_FORM_PROXY ? ent_proxy_find(center->proxy) : nullptr;
    search.count = !asked.nearest ? USUAL_FOUND : asked.nearest < all ? (size_t)asked.nearest : all;
    do {
        search.capacity = search.count;
        if (!(search.found = ent_script_reserve_found(run, search.capacity)) ||
            !ent_script_check(run, nullptr, ask(world, &search, &asked)))
            return nullptr;
    } while (search.count > search.capacity);
    return ent_script_give_found(run, search.count, subject.component);
}

void *ent_script_within(ent_run *run, const ent_datum *arguments)
{
    request asked = {};
    return ent_script_float_in(run, &arguments[1], asked.sizes)
               ? search_around(run, arguments, &arguments[2], asked)
               : nullptr;
}

void *ent_script_within_box(ent_run *run, const ent_datum *arguments)
{
    request asked = {.sizes[2] = INFINITY, .is_box = true};
    if (!ent_script_float_in(run, &arguments[1], &asked.sizes[0]) ||
        !ent_script_float_in(run, &arguments[2], &asked.sizes[1]) ||
        !ent_script_optional_float(run, &arguments[3], &asked.sizes[2]))
        return nullptr;
    return search_around(run, arguments, &arguments[4], asked);
}

void *ent_script_nearest(ent_run *run, const ent_datum *arguments)
{
    request asked = {.sizes[0] = INFINITY};
    if (!ent_script_unsigned(run, "count", &arguments[1], UINT32_MAX, &asked.nearest) ||
        !ent_script_optional_float(run, &arguments[2], asked.sizes))
        return nullptr;
    if (!asked.nearest)
        return ent_script_give(run, &(ent_datum){.form = ENT_FORM_SEQUENCE});
    return search_around(run, arguments, &arguments[3], asked);
}
