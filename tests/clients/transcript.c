/* See transcript.h. */
#include "transcript.h"

#include "value/value.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* ---- Values ---- */

void transcript_hex(FILE *out, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        fprintf(out, "%02x", ((const uint8_t *)bytes)[i]);
}

static void put_name(FILE *out, const char *name)
{
    for (; *name; name++) {
        if (*name != '_')
            fputc(tolower(*name), out);
    }
}

static void put_number(FILE *out, double number)
{
    if (isnan(number))
        fputs("nan", out);
    else
        fprintf(out, "%" PRIx64, (ent_number){.f = number}.u);
}

static void put_value(FILE *out, const ent_type *type, const void *value)
{
    if (ent_type_is_string(type)) {
        ent_bytes content = ent_string_view(type, value);
        bool is_text = type->kind == ENT_KIND_STR;
        fputc(is_text ? 'x' : '(', out);
        transcript_hex(out, content.data, is_text ? content.size : 0);
        for (uint32_t i = 0; !is_text && i < content.size; i++) {
            fputs(i ? "," : "", out);
            put_number(out, content.data[i]);
        }
        fputs(is_text ? "" : ")", out);
    } else if (ent_type_is_composite(type)) {
        ent_children children = ent_children_of(type, value);
        if (type->kind == ENT_KIND_VARIANT)
            put_name(out, type->members[children.arm].name);
        if (type->kind == ENT_KIND_OPTIONAL && !children.count)
            fputs("none", out);
        fputs(type->kind == ENT_KIND_OPTIONAL ? "" : "(", out);
        for (uint32_t i = 0; i < children.count; i++) {
            fputs(i ? "," : "", out);
            put_value(out, ent_child_type(&children, i), ent_child(&children, i));
        }
        fputs(type->kind == ENT_KIND_OPTIONAL ? "" : ")", out);
    } else if (type->kind == ENT_KIND_ENUM) {
        fputc('x', out); /* TypeScript has it as text */
        for (const char *at = ent_enum_member(type, ent_integer_load(type, value))->name; *at; at++)
            fprintf(out, "%02x", *at);
    } else if (type->kind == ENT_KIND_BOOL) {
        fputs(*(const bool *)value ? "true" : "false", out);
    } else if (type->kind == ENT_KIND_I64) {
        fprintf(out, "%" PRId64, *(const int64_t *)value);
    } else if (type->kind == ENT_KIND_U64 || type->kind == ENT_KIND_REF) {
        fprintf(out, "%" PRIu64, *(const uint64_t *)value);
    } else {
        for (uint32_t lane = 0; lane < ent_type_lanes(type); lane++) {
            fputs(lane ? "," : type->kind == ENT_KIND_VECTOR ? "(" : "", out);
            put_number(out, ent_lane_load(type, value, lane));
        }
        fputs(type->kind == ENT_KIND_VECTOR ? ")" : "", out);
    }
}

/* As a watcher is given it. */
static void put_watched(FILE *out, const ent_type *type, const void *value)
{
    fputc(' ', out);
    if (!value)
        fputc('-', out);
    else if (type->kind == ENT_KIND_STR)
        put_value(out, &(ent_type){.kind = type->kind}, (ent_text[]){ent_text_of(value)});
    else
        put_value(out, type->kind == ENT_KIND_BYTES ? &(ent_type){.kind = type->kind} : type,
                  value);
}

/* ---- Entities ---- */

/* Their lines are sorted before they are compared. */
static void put_fields(const transcript *self, const ent_entity *entity)
{
    const ent_layout *layout = entity->type->layout;
    for (uint32_t alias = 0; alias < layout->property_count; alias++) {
        const ent_property *property = &layout->properties[alias];
        ENT_ALIGN8 uint8_t sample[64];
        fputs("  ", self->out);
        put_name(self->out, property->name);
        fprintf(self->out, " %d%d ", ent_replica_holds(self->replica, entity, alias),
                ent_replica_is_current(self->replica, entity, alias));
        put_value(self->out, property->type, ent_get(entity, property));
        if (!ent_replica_sample(self->replica, entity, alias,
                                (double)ent_replica_tick(self->replica) - 1.25, sample))
            put_watched(self->out, property->type, sample);
        fputc('\n', self->out);
    }
}

static void put_entity(const transcript *self, const char *occasion, const ent_entity *entity)
{
    fprintf(self->out, "%s %" PRIu64 " ", occasion, entity->id);
    put_name(self->out, entity->type->name);
    fprintf(self->out, " %d %d %" PRIu32 " %" PRIu64 " %" PRIu32 "\n",
            ent_replica_owns(self->replica, entity), ent_replica_level(self->replica, entity),
            ent_entity_space(entity), ent_replica_entity_tick(self->replica, entity),
            ent_replica_last_call(self->replica, entity));
}

void transcript_dump(const transcript *self, double seconds)
{
    const ent_entity *owned = ent_replica_owned(self->replica);
    ent_replica_time time = ent_replica_clock(self->replica, seconds, 30);
    fprintf(self->out, "tick %" PRIu64 " %" PRIu64 " ", ent_replica_tick(self->replica),
            owned ? owned->id : 0);
    put_number(self->out, time.tick - time.delay);
    fputc('\n', self->out);
    for (ent_entity *each = nullptr;
         (each = ent_world_next(ent_replica_world(self->replica), nullptr, each));) {
        put_entity(self, "holds", each);
        put_fields(self, each);
    }
}

/* ---- Events ---- */

static void on_enter(void *self, ent_entity *entity)
{
    put_entity(self, "enter", entity);
    put_fields(self, entity);
}

static void on_leave(void *self, ent_entity *entity)
{
    put_entity(self, "leave", entity);
    put_fields(self, entity);
}

static void on_level(void *self, ent_entity *entity)
{
    put_entity(self, "level", entity);
}

static void on_space(void *self, ent_entity *entity)
{
    put_entity(self, "space", entity);
}

static void on_change(void *context, ent_entity *entity)
{
    const transcript *self = context;
    put_entity(self, "change", entity);
    for (uint32_t alias = 0; alias < entity->type->layout->property_count; alias++) {
        if (!ent_is_dirty(entity, alias))
            continue;
        fputs("  ", self->out);
        put_name(self->out, entity->type->layout->properties[alias].name);
        fputc('\n', self->out);
    }
}

static void on_watched(const void *table, const ent_change *change)
{
    static const char *const kinds[] = {"value", "inserted", "removed", "changed"};
    FILE *out = ((const transcript *)change->context)->out;
    const ent_type *type = change->kind ? change->property->type->item : change->property->type;
    (void)table;
    fprintf(out, "%s %" PRIu64 " ", kinds[change->kind], change->entity->id);
    put_name(out, change->property->name);
    fprintf(out, " %" PRIu32, change->item);
    put_watched(out, type, change->old);
    put_watched(out, type, change->now);
    fputc('\n', out);
}

static void on_reply(const ent_reply *reply)
{
    FILE *out = reply->context;
    fputs("reply ", out);
    if (reply->value)
        put_value(out, reply->method->reply->members->type, reply->value);
    fprintf(out, " %d\n", reply->status);
}

static void echo(const transcript *self, const ent_call *call)
{
    char name[128];
    const char *offer = strstr(call->method->name, "offer_");
    if (!offer)
        return;
    snprintf(name, sizeof name, "%.*secho_%s", (int)(offer - call->method->name),
             call->method->name, offer + strlen("offer_"));
    const ent_layout *layout = call->entity->type->layout;
    uint32_t method = ent_layout_find_method(layout, name, ENT_SIDE_CELL);
    method = method == ENT_NO_METHOD ? ent_layout_find_method(layout, name, ENT_SIDE_BASE) : method;
    const void *pointers[MOST_ARGUMENTS];
    ent_bytes views[MOST_ARGUMENTS];
    transcript_point(call->method->arguments, call->arguments, pointers, views);
    ent_status status = layout->methods[method].reply
                            ? ent_entity_ask(call->entity, method, pointers,
                                             (ent_asker){on_reply, .context = self->out})
                            : ent_entity_call(call->entity, method, ENT_REACH_ONE, pointers);
    fprintf(self->out, "echo %d\n", status);
}

void transcript_point(const ent_type *type, const void *arguments, const void **pointers,
                      ent_bytes *views)
{
    for (uint32_t i = 0; arguments && i < type->member_count; i++) {
        pointers[i] = ent_at(arguments, type->members[i].offset);
        if (ent_type_is_string(type->members[i].type)) {
            views[i] = ent_string_view(type->members[i].type, pointers[i]);
            pointers[i] = &views[i];
        }
    }
}

static bool on_call(const void *table, const ent_call *call)
{
    const transcript *self = table;
    fprintf(self->out, "call %" PRIu64 " ", call->entity->id);
    put_name(self->out, call->method->name);
    if (call->arguments)
        put_watched(self->out, call->method->arguments, call->arguments);
    fputs(call->arguments ? "\n" : " ()\n", self->out);
    echo(self, call);
    return true;
}

void transcript_start(transcript *self, const ent_schema *schema)
{
    self->replica = ent_replica_create(&(ent_replica_def){
        schema, {}, on_enter, on_leave, on_change, on_level, self, .on_space = on_space});
    if (!self->replica ||
        ent_replica_add_handler(self->replica, &(ent_handler){.run = on_call, .table = self}))
        abort();
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ent_entity_type *type = schema->types[i];
        uint32_t first = type->parent ? type->parent->layout->property_count : 0;
        ent_watcher watcher = {type,       nullptr,
                               first,      type->layout->property_count - first,
                               on_watched, .context = self};
        if (ent_replica_add_watcher(self->replica, &watcher))
            abort();
    }
}
