/* A table has one function for each field, in order, which is how the replica finds those that are
 * wanted. */
#include "emit/c/watchers.h"

/* An entity's own fields come last. */
static uint32_t first_watched(const c_owner *owner)
{
    const c_owner *parent = owner->entity ? c_embedded_parent(owner) : nullptr;
    uint32_t first = parent ? parent->field_count : 0;
    while (first < owner->field_count && !owner->fields[first].is_direct)
        first++;
    return first;
}

static void put_each(c_writer *out, const c_owner *owner, uint32_t first, const char *line)
{
    for (uint32_t i = first; i < owner->field_count; i++) {
        const c_type *type = owner->fields[i].type;
        type = type->item && type->kind != ENT_KIND_OPTIONAL ? type->item : type;
        c_set_number(out, "index", i - first);
        c_set(out, "stem", owner->fields[i].stem.lower);
        c_set(out, "held",
              type->passing == C_AS_TEXT    ? "char"
              : type->passing == C_AS_BYTES ? "ent_bytes"
                                            : type->name);
        c_put(out, line);
    }
}

void c_put_watchers(c_writer *out, const c_owner *owner)
{
    uint32_t first = first_watched(owner);
    if (first >= owner->field_count)
        return;
    out->origin = &owner->origin;
    c_put(out, "\n#ifndef ENT_OMIT_WATCHERS\ntypedef struct `$owner_field_watchers` {\n");
    put_each(out, owner, first,
             "    void (*on_$stem)($self, const $held *old, const $held *now, const ent_change "
             "*change);\n");
    c_put(out,
          "} $owner_field_watchers;\n"
          "\n"
          "static inline void `$owner_tell_watchers`(const void *table, const ent_change *change)\n"
          "{\n"
          "    const $owner_field_watchers *to = (const $owner_field_watchers *)table;\n");
    c_put(out, owner->entity ? "    $self = ($owner *)change->entity;\n"
                             : "    $self = {change->part};\n");
    c_put(out, "    switch (change->index) {\n");
    put_each(out, owner, first,
             "    case $index: to->on_$stem(self, (const $held *)change->old, (const $held "
             "*)change->now, change); break;\n");
    c_set_template(out, "held",
                   owner->entity ? "&$owner_entity_type, NULL" : "NULL, &$owner_component");
    c_set_number(out, "index", first);
    c_set_number(out, "count", owner->field_count - first);
    c_put(out,
          "    default: break;\n"
          "    }\n"
          "}\n"
          "\n"
          "static inline ent_status `$owner_watch_fields`(ent_replica *replica, const "
          "$owner_field_watchers *watchers, void *context)\n"
          "{\n"
          "    ent_watcher watcher = {$held, $index, $count, $owner_tell_watchers, watchers, "
          "context};\n"
          "    return watchers ? ent_replica_add_watcher(replica, &watcher) : ENT_ERR_ARGUMENT;\n"
          "}\n"
          "#endif /* ENT_OMIT_WATCHERS */\n");
}
