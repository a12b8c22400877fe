/* The messages of faults, each of which starts with the entity and the place in it. */
#include "binding.h"

#include "base/printf.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    LONGEST_QUOTE = 60,
    LONGEST_PLACE = 300
};

typedef struct line {
    char *chars;
    size_t size, used;
} line;

ENT_PRINTF(2, 3) static void add(line *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out->chars + out->used, out->size - out->used, format, arguments);
    va_end(arguments);
    out->used += strlen(out->chars + out->used);
}

static int quotable(const char *chars, size_t size)
{
    return (int)ent_utf8_prefix(chars, size, LONGEST_QUOTE);
}

int ent_script_quotable(const ent_datum *text)
{
    return quotable(text->text.chars, text->text.size);
}

static void add_key(line *out, const ent_proxy *entry, const ent_type *type)
{
    ent_key_room room;
    const void *key = ent_proxy_key(entry, &room);
    if (type->kind == ENT_KIND_STR) {
        add(out, "['%.*s']", quotable(entry->key, (size_t)entry->index), entry->key);
        return;
    }
    ent_number number = ent_integer_load(type, key);
    if (type->kind == ENT_KIND_ENUM)
        add(out, "['%s']", ent_enum_member(type, number)->name);
    else if (ent_kind_is_signed(type->kind))
        add(out, "[%" PRId64 "]", number.i);
    else
        add(out, "[%" PRIu64 "]", number.u);
}

static void add_step(line *out, const ent_proxy *proxy)
{
    const ent_type *holder = ent_type_held(proxy->parent->type);
    int64_t index = (int64_t)proxy->index;
    if (holder->kind == ENT_KIND_STRUCT || holder->kind == ENT_KIND_VARIANT)
        add(out, ".%s", holder->members[index].name);
    else if (holder->kind == ENT_KIND_MAP)
        add_key(out, proxy, ent_map_key_type(holder));
    else if (holder->kind == ENT_KIND_VECTOR && holder->count <= 4 && proxy->index < holder->count)
        add(out, ".%c", "xyzw"[index]);
    else
        add(out, "[%" PRId64 "]", (int64_t)(proxy->index + proxy->script->language->first_index));
}

static void add_place(line *out, const ent_proxy *proxy)
{
    if (proxy->parent) {
        add_place(out, proxy->parent);
        add_step(out, proxy);
        return;
    }
    const ent_entity_type *type = proxy->entity_type;
    add(out, "%s %" PRIu64, type ? type->name : "entity", proxy->id);
    if (type && proxy->role == ENT_PROXY_VALUE)
        add(out, ": %s", type->layout->properties[proxy->index].name);
    else if (type && proxy->role == ENT_PROXY_METHOD)
        add(out, ": %s", type->layout->methods[proxy->index].name);
    else if (proxy->instance)
        add(out, ": %s", proxy->instance->name);
}

void ent_script_describe(const ent_proxy *proxy, char *chars, size_t size)
{
    line out = {chars, size, 0};
    if (proxy->script->def.world)
        add_place(&out, proxy);
    else
        add(&out, "entity %" PRIu64 " of a closed world", proxy->id);
}

bool ent_script_fail(ent_run *run, const ent_proxy *at, ent_fault fault, const char *format, ...)
{
    line out = {run->message, sizeof run->message, 0};
    if (at) {
        ent_script_describe(at, run->message, LONGEST_PLACE);
        out.used = strlen(run->message);
        add(&out, ": ");
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.chars + out.used, out.size - out.used, format, arguments);
    va_end(arguments);
    run->fault = fault;
    return false;
}

static const char *name_of_type(const ent_type *type)
{
    if (type->name)
        return type->name;
    return type->kind == ENT_KIND_MAP ? "map" : type->kind == ENT_KIND_LIST ? "list" : "array";
}

static const char *name_of_proxy(const ent_proxy *proxy)
{
    if (!proxy->script->def.world)
        return "something of a closed world";
    if (proxy->role == ENT_PROXY_VALUE)
        return name_of_type(proxy->type);
    if (proxy->role == ENT_PROXY_PART)
        return proxy->instance->component->name;
    if (proxy->role == ENT_PROXY_ENTITY)
        return proxy->entity_type ? proxy->entity_type->name : "entity";
    return proxy->role == ENT_PROXY_METHOD ? "method" : "methods";
}

static const char *name_of(const ent_datum *datum)
{
    static const char *const loaded[ENT_FORM_OTHER + 1] = {
        [ENT_FORM_BOOL] = "bool", [ENT_FORM_INTEGER] = "integer", [ENT_FORM_FLOAT] = "float",
        [ENT_FORM_TEXT] = "text", [ENT_FORM_BYTES] = "bytes",     [ENT_FORM_REF] = "entity"};
    if (datum->form == ENT_FORM_PROXY)
        return name_of_proxy(datum->proxy);
    if (datum->form == ENT_FORM_HELD)
        return name_of_type(datum->held.type);
    if (datum->type_name)
        return datum->type_name;
    return loaded[datum->form] ? loaded[datum->form] : "none";
}

bool ent_script_expected(ent_run *run, const ent_proxy *at, const char *what,
                         const ent_datum *found)
{
    return ent_script_fail(run, at, ENT_FAULT_TYPE, "expected %s, found %s", what, name_of(found));
}

bool ent_script_refused(ent_run *run, const ent_proxy *at, ent_status status)
{
    if (status == ENT_ERR_READ_ONLY)
        return ent_script_fail(run, at, ENT_FAULT_STATE,
                               "read-only here: the entity is a ghost or is migrating, or this "
                               "body of it is in another process");
    ent_fault fault = status == ENT_ERR_MEMORY ? ENT_FAULT_MEMORY : ENT_FAULT_STATE;
    if (status == ENT_ERR_RANGE || status == ENT_ERR_DUPLICATE || status == ENT_ERR_TEXT)
        fault = ENT_FAULT_VALUE;
    return ent_script_fail(run, at, fault, "%s", ent_status_text(status));
}
