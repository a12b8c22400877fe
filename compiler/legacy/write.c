/* Writes the schema, in the style of `entdef fmt`, and records where each line came from. */
#include "legacy/tree.h"

#include "model/model.h"
#include "support/text.h"
#include "support/writer.h"

#include <string.h>

typedef struct printer {
    legacy_tree *tree;
    writer out;
    legacy_schema schema;
    const char *head; /* of a declaration whose body has not begun */
    legacy_origin head_origin;
} printer;

/* A default or a comment is written once for each holder, so a small tree can make a huge schema.
 * The compiler refuses it for its size. */
static bool is_full(const printer *page)
{
    return page->out.text.size > SOURCE_MAX_BYTES;
}

static void mark(printer *page, legacy_origin_kind kind, span where)
{
    VEC_PUSH(page->tree->memory, page->schema.origins,
             (legacy_origin){kind, where, page->out.text.size});
}

/* The brace waits for the first line of the body, since an empty body is written `{}`. */
static void begin_body(printer *page)
{
    if (page->head) {
        mark(page, page->head_origin.kind, page->head_origin.where);
        out_open(&page->out, "%s", page->head);
        page->head = nullptr;
    }
}

static void end_declaration(printer *page)
{
    if (page->head) {
        mark(page, page->head_origin.kind, page->head_origin.where);
        out_line(&page->out, "%s {}", page->head);
        page->head = nullptr;
    } else {
        out_close(&page->out);
    }
    out_blank(&page->out);
}

static bool is_blank(uint32_t code)
{
    return !unicode_is_printable(code) || code == ' ' || code == 0xa0 || code == 0xfeff;
}

/* Each run of spaces, tabs and control characters becomes one space. */
static void write_comment_line(printer *page, const char *line, size_t size)
{
    buffer text = {.memory = page->tree->memory};
    bool wants_space = true;
    for (size_t at = 0; at < size;) {
        uint32_t code;
        at += ent_utf8_decode(line + at, size - at, &code);
        if (!is_blank(code)) {
            buffer_add(&text, wants_space ? " " : "");
            utf8_encode(&text, code);
        }
        wants_space = is_blank(code);
    }
    out_line(&page->out, "#%s", buffer_text(&text));
}

static void write_comments(printer *page, const text_list *comments)
{
    for (size_t i = 0; i < comments->count && !is_full(page); i++) {
        begin_body(page);
        for (const char *line = comments->items[i]; *line;) {
            size_t size = strcspn(line, "\n");
            write_comment_line(page, line, size);
            line += size + (line[size] == '\n');
        }
    }
}

static void begin_declaration(printer *page, const text_list *comments, legacy_origin origin,
                              const char *head)
{
    out_blank(&page->out);
    write_comments(page, comments);
    page->head = head;
    page->head_origin = origin;
}

static void write_attributes(printer *page, const legacy_member *member)
{
    writer *out = &page->out;
    if (member->flags & MODEL_AUDIENCE_FLAGS)
        out_text(out, " @%s", model_audience_name(member->flags));
    if (member->flags & ENT_PROPERTY_PERSISTENT)
        out_text(out, " @persistent");
    if (member->flags & (ENT_PROPERTY_INDEX | ENT_PROPERTY_UNIQUE))
        out_text(out, " @%s", member->flags & ENT_PROPERTY_UNIQUE ? "unique" : "index");
    if (member->detail_is_defined)
        out_text(out, " @detail(%s)", member->detail);
}

static void write_member(printer *page, const legacy_member *member, const char *value,
                         legacy_origin_kind kind)
{
    writer *out = &page->out;
    if (is_full(page))
        return;
    begin_body(page);
    write_comments(page, &member->above);
    mark(page, kind, member->where);
    if (member->type) {
        out_text(out, "%s: %s", member->name, member->type->spelling);
        if (strcmp(value, member->type->zero) != 0)
            out_text(out, " = %s", value);
        write_attributes(page, member);
    } else {
        out_text(out, "@method %s(%s)%s @%s%s%s", member->name, member->arguments, member->reply,
                 model_side_name(member->side),
                 member->flags & ENT_METHOD_VIEWERS   ? " @exposed(viewers)"
                 : member->flags & ENT_METHOD_EXPOSED ? " @exposed"
                                                      : "",
                 member->flags & ENT_METHOD_UNRELIABLE ? " @unreliable" : "");
    }
    if (member->utype)
        out_text(out, " @id(%u)", member->utype);
    out_line(out, ",");
    write_comments(page, &member->below);
}

static void write_type(printer *page, const legacy_declaration *type)
{
    if (type->target) {
        write_comments(page, &type->above);
        write_comments(page, &type->below);
        mark(page, LEGACY_FROM_TYPE, type->where);
        out_line(&page->out, "@alias %s = %s", type->name, type->target);
        return;
    }
    begin_declaration(page, &type->above, (legacy_origin){LEGACY_FROM_TYPE, type->where, 0},
                      arena_format(page->tree->memory, "@struct %s", type->name));
    for (size_t i = 0; i < type->fields.count; i++)
        write_member(page, type->fields.items[i], type->fields.items[i]->value, LEGACY_FROM_FIELD);
    write_comments(page, &type->below);
    end_declaration(page);
}

static void write_table(printer *page, const legacy_table *table)
{
    arena *memory = page->tree->memory;
    begin_declaration(page, &(text_list){}, (legacy_origin){LEGACY_FROM_TYPE, table->where, 0},
                      arena_format(memory, "@levels %s", table->name));
    begin_body(page);
    for (size_t i = 0; i < table->levels.count; i++) {
        const legacy_level *level = &table->levels.items[i];
        mark(page, LEGACY_FROM_NOTHING, level->where);
        out_line(&page->out, "%s(radius=%s, hysteresis=%s),", level->name,
                 text_of_float(memory, (float)level->radius, true),
                 text_of_float(memory, (float)level->hysteresis, true));
    }
    end_declaration(page);
}

static void write_transform(printer *page, legacy_motion motion)
{
    const legacy_unit *transform = &page->tree->transforms[motion];
    const char *threshold = motion == LEGACY_VOLATILE ? " @volatile(0.01)" : "";
    if (!transform->name)
        return;
    out_blank(&page->out);
    mark(page, LEGACY_FROM_COMPONENT, transform->where);
    out_open(&page->out, "@component %s @%s", transform->name,
             motion == LEGACY_SERVER_PLACED ? "cell_public" : "all_clients");
    out_line(&page->out, "position: vec3 @position%s,", threshold);
    out_line(&page->out, "## Roll, pitch and yaw, in radians.");
    out_line(&page->out, "direction: vec3%s,", threshold);
    end_declaration(page);
}

static void write_uses(printer *page, const legacy_unit *entity)
{
    write_comments(page, &entity->motion_comments);
    if (entity->held_motion != (entity->parent ? entity->parent->held_motion : LEGACY_UNPLACED)) {
        const legacy_unit *transform = &page->tree->transforms[entity->held_motion];
        begin_body(page);
        mark(page, LEGACY_FROM_COMPONENT, transform->where);
        out_line(&page->out, "%s,", transform->name);
    }
    for (size_t i = 0; i < entity->uses.count; i++) {
        const legacy_use *use = entity->uses.items[i];
        const legacy_link *link = &use->link;
        if (use->is_inherited)
            continue;
        write_comments(page, &link->above);
        if (use->is_flattened)
            continue;
        begin_body(page);
        if (link->slot) {
            mark(page, LEGACY_FROM_NOTHING, link->where);
            out_line(&page->out, "%s: %s,", link->slot, link->unit->name);
        } else {
            mark(page, LEGACY_FROM_COMPONENT, link->unit->where);
            out_line(&page->out, "%s,", link->unit->name);
        }
    }
}

static void write_overrides(printer *page, const legacy_unit *unit)
{
    for (size_t i = 0; i < unit->entries.count && !is_full(page); i++) {
        const legacy_entry *entry = unit->entries.items[i];
        bool is_direct = legacy_entry_is_direct(entry);
        if (entry->is_replaced || !entry->member->type || (is_direct && !entry->is_inherited))
            continue;
        const char *given = entry->is_inherited ? entry->inherited_value : entry->listed_value;
        if (strcmp(entry->value, given) == 0)
            continue;
        begin_body(page);
        mark(page, LEGACY_FROM_NOTHING, entry->member->where);
        if (!is_direct)
            out_text(&page->out, "%s.", entry->use->link.unit->name);
        out_line(&page->out, "%s = %s,", entry->member->name, entry->value);
    }
}

static void write_own(printer *page, const legacy_unit *unit, bool wants_methods)
{
    legacy_counts *counts = &page->tree->written;
    const legacy_use *group = nullptr;
    bool is_first = true;
    for (size_t i = 0; i < unit->entries.count; i++) {
        const legacy_entry *entry = unit->entries.items[i];
        legacy_member *member = entry->member;
        if (!legacy_entry_is_direct(entry) || entry->is_inherited || !member->type != wants_methods)
            continue;
        begin_body(page);
        if (is_first || entry->use != group)
            out_blank(&page->out);
        if (entry->use && entry->use != group)
            out_line(&page->out, "# From %s.", entry->use->link.unit->name);
        group = entry->use;
        is_first = false;
        write_member(page, member, entry->value,
                     unit->role == LEGACY_ENTITY ? LEGACY_FROM_ENTITY_MEMBER
                                                 : LEGACY_FROM_COMPONENT_MEMBER);
        *(wants_methods ? &counts->methods : &counts->properties) += !member->is_written;
        member->is_written = true;
    }
}

static void write_unsaved_fields(printer *page, const legacy_unit *unit)
{
    for (size_t i = 0; i < unit->entries.count; i++) {
        const legacy_member *member = unit->entries.items[i]->member;
        if (!legacy_entry_is_direct(unit->entries.items[i]) || !member->type ||
            !(member->flags & ENT_PROPERTY_PERSISTENT))
            continue;
        begin_body(page);
        out_line(&page->out, "%s: %s @persistent(false)%s%s,", member->name, member->type->spelling,
                 member->flags & ENT_PROPERTY_INDEX ? " @index(false)" : "",
                 member->flags & ENT_PROPERTY_UNIQUE ? " @unique(false)" : "");
    }
}

static const char *unit_head(arena *memory, const legacy_unit *unit)
{
    buffer head = {.memory = memory};
    buffer_format(&head, "@%s %s", unit->role == LEGACY_ENTITY ? "entity" : "component",
                  unit->name);
    if (unit->parent)
        buffer_format(&head, "(%s)", unit->parent->name);
    if (unit->table && !(unit->parent && unit->parent->table == unit->table))
        buffer_format(&head, " @levels(%s)", unit->table->name);
    double inherited = unit->parent ? unit->parent->view : 0;
    if (unit->view != inherited)
        buffer_format(&head, " @view(%s)",
                      unit->view > 0 ? text_of_float(memory, unit->view, true) : "false");
    return buffer_text(&head);
}

/* An interface's interfaces are listed by the entity, so a comment keeps the relation. */
static void note_companions(legacy_tree *tree, legacy_unit *unit)
{
    buffer names = {.memory = tree->memory};
    for (size_t i = 0; !unit->is_child && i < unit->interfaces.count; i++)
        buffer_format(&names, "%s%s", i ? ", " : "", unit->interfaces.items[i].unit->name);
    if (names.size)
        VEC_PUSH(tree->memory, unit->above,
                 arena_format(tree->memory, "Goes with %s.", buffer_text(&names)));
}

static void write_unit(printer *page, legacy_unit *unit)
{
    bool is_entity = unit->role == LEGACY_ENTITY;
    legacy_origin origin = {is_entity ? LEGACY_FROM_ENTITY : LEGACY_FROM_COMPONENT, unit->where, 0};
    if (is_entity && !unit->listing)
        origin.kind = LEGACY_FROM_UNLISTED_ENTITY;
    if (unit->role == LEGACY_INTERFACE)
        note_companions(page->tree, unit);
    begin_declaration(page, &unit->above, origin, unit_head(page->tree->memory, unit));
    if (unit->is_unsaved) {
        write_unsaved_fields(page, unit);
    } else {
        if (is_entity)
            write_uses(page, unit);
        write_overrides(page, unit);
        write_own(page, unit, false);
        write_own(page, unit, true);
    }
    write_comments(page, &unit->below);
    end_declaration(page);
    page->tree->written.entities += is_entity;
    if (unit->unsaved)
        write_unit(page, unit->unsaved);
}

legacy_schema legacy_write(legacy_tree *tree)
{
    printer page = {.tree = tree};
    out_init(&page.out, tree->memory, 2);
    out_line(&page.out, "# Imported from %s definitions.", legacy_dialect_name(tree->dialect));
    out_blank(&page.out);
    write_comments(&page, &tree->above);
    out_blank(&page.out);
    for (size_t i = 0; i < tree->declarations.count; i++)
        write_type(&page, tree->declarations.items[i]);
    for (size_t i = 0; i < tree->tables.count; i++)
        write_table(&page, tree->tables.items[i]);
    for (legacy_motion motion = LEGACY_VOLATILE; motion > LEGACY_UNPLACED; motion--)
        write_transform(&page, motion);
    for (size_t i = 0; i < tree->units.count; i++)
        if (tree->units.items[i]->role != LEGACY_ENTITY)
            write_unit(&page, tree->units.items[i]);
    for (size_t i = 0; i < tree->units.count; i++)
        if (tree->units.items[i]->role == LEGACY_ENTITY)
            write_unit(&page, tree->units.items[i]);
    page.schema.text = page.out.text;
    return page.schema;
}
