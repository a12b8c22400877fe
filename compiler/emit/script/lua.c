/* Annotations for the Lua language server. A class's name starts with the module's, as all of a
 * workspace's classes share one namespace. The module's functions are in script_lua.in. */
#include "emit/script/script.h"

#include "support/template.h"

#include <ctype.h>
#include <string.h>

static const unsigned char lua_in[] = {
#embed "lua.in" suffix(, 0)
};

typedef struct annotation_writer {
    arena *memory;
    writer out;
    const char *prefix;
    script_classes classes;
} annotation_writer;

/* Lua's keywords, and the words that may come before a field's name in an annotation. */
static const char reserved[] = " and break do else elseif end false for function goto if in local "
                               "nil not or repeat return then true until while "
                               "package private protected public ";

/* A line that starts with `@` or `|` would be an annotation. */
static void write_doc(annotation_writer *self, const char *doc)
{
    for (const char *line; (line = script_doc_line(self->memory, &doc));) {
        const char *start = line + strspn(line, " ");
        if (*start == '@' || *start == '|')
            out_line(&self->out, "--- \\%s", start);
        else
            out_line(&self->out, "---%s%s", *line ? " " : "", line);
    }
}

/* `none` is what stands for none here. With `takes_table`, a table that lacks some of a
 * class's fields may be given for it. */
static const char *type_of(const annotation_writer *self, const model_type *type, const char *none,
                           bool takes_table)
{
    arena *memory = self->memory;
    const char *table = takes_table ? "|{}" : "";
    switch (type->rt.kind) {
    case ENT_KIND_BOOL:
        return "boolean";
    case ENT_KIND_U64:
        return "integer|string";
    case ENT_KIND_F32:
    case ENT_KIND_F64:
        return "number";
    case ENT_KIND_STR:
    case ENT_KIND_BYTES:
        return "string";
    case ENT_KIND_ENUM:
        return arena_format(memory, "%s.%s", self->prefix, type->rt.name);
    case ENT_KIND_REF:
        if (!type->rt.name)
            return arena_format(memory, "%s_entity|%s", self->prefix, none);
        return arena_format(memory, "%s.%s|%s", self->prefix, type->rt.name, none);
    case ENT_KIND_VECTOR:
        if (type->rt.count > 4)
            return "number[]";
        return arena_format(memory, "%s_vec%u%s", self->prefix, type->rt.count, table);
    case ENT_KIND_ARRAY:
    case ENT_KIND_LIST: {
        const char *item = type_of(self, type->item, "lightuserdata", takes_table);
        return arena_format(memory, strchr(item, '|') ? "(%s)[]" : "%s[]", item);
    }
    case ENT_KIND_MAP:
        return arena_format(
            memory, "table<%s, %s>", type_of(self, type->item->members[0].type, none, false),
            type_of(self, type->item->members[1].type, "lightuserdata", takes_table));
    case ENT_KIND_OPTIONAL:
        return arena_format(memory, "%s|%s", type_of(self, type->item, "0", takes_table), none);
    case ENT_KIND_STRUCT:
        return arena_format(memory, "%s.%s%s", self->prefix, type->rt.name, table);
    case ENT_KIND_VARIANT:
        return arena_format(memory, "%s.%s%s|%s", self->prefix, type->rt.name, table,
                            script_choices(memory, type, "|"));
    default:
        return "integer";
    }
}

static void write_field(annotation_writer *self, const char *name, const char *doc,
                        const char *type)
{
    write_doc(self, doc);
    if (script_word_is_in(name, reserved))
        name = arena_format(self->memory, "[\"%s\"]", name);
    out_line(&self->out, "---@field %s %s", name, type);
}

static const char *type_of_field(const annotation_writer *self, const script_class *class,
                                 const script_field *field)
{
    if (field->component)
        return arena_format(self->memory, "%s.%s", self->prefix, field->component->name);
    if (class->kind != SCRIPT_VARIANT)
        return type_of(self, field->type, "nil", true);
    return arena_format(self->memory, "%s|nil",
                        field->type ? type_of(self, field->type, "lightuserdata", true) : "true");
}

static void write_class(annotation_writer *self, const script_class *class)
{
    out_blank(&self->out);
    write_doc(self, class->doc);
    out_text(&self->out, "---@class %s.%s", self->prefix, class->name);
    if (class->parent)
        out_text(&self->out, ": %s.%s", self->prefix, class->parent->name);
    else if (class->kind >= SCRIPT_COMPONENT)
        out_text(&self->out, ": %s_%s", self->prefix,
                 class->kind == SCRIPT_ENTITY ? "entity" : "part");
    out_text(&self->out, "\n");
    for (size_t i = 0; i < class->fields.count; i++) {
        const script_field *field = &class->fields.items[i];
        write_field(self, field->name, field->doc, type_of_field(self, class, field));
    }
}

static void write_enum(annotation_writer *self, const model_type *type)
{
    out_blank(&self->out);
    write_doc(self, type->doc);
    out_line(&self->out, "---@alias %s.%s", self->prefix, type->rt.name);
    for (uint32_t i = 0; i < type->rt.member_count; i++) {
        write_doc(self, type->members[i].doc);
        out_line(&self->out, "---| \"%s\"", type->members[i].name);
    }
}

/* ---- Methods ---- */

/* A handler's parameters, with `first` before them; or with that NULL, a call's. */
static const char *parameters_of(const annotation_writer *self, const model_method *method,
                                 const char *first)
{
    buffer text = {.memory = self->memory};
    buffer_add(&text, first ? first : "");
    for (uint32_t i = 0; method->arguments && i < method->arguments->rt.member_count; i++) {
        const model_member *member = &method->arguments->members[i];
        bool is_taken =
            script_word_is_in(member->name, reserved) || strcmp(member->name, "self") == 0;
        buffer_format(&text, "%s%s%s: %s", text.size ? ", " : "", member->name, is_taken ? "_" : "",
                      type_of(self, member->type, "nil", !first));
    }
    if (method->reply && !first)
        buffer_format(&text, "%son_reply?: fun(value: (%s)?, failure: string?)",
                      text.size ? ", " : "", type_of(self, model_reply_type(method), "nil", false));
    return buffer_text(&text);
}

static void write_calls(annotation_writer *self, const script_class *class, ent_side side)
{
    const script_class *parent = script_caller(class->parent, side);
    out_blank(&self->out);
    out_text(&self->out, "---@class %s.%s.%s", self->prefix, class->name, model_side_name(side));
    if (parent)
        out_text(&self->out, ": %s.%s.%s", self->prefix, parent->name, model_side_name(side));
    out_text(&self->out, "\n");
    for (size_t i = 0; i < class->methods.count; i++) {
        const model_method *method = class->methods.items[i].method;
        if (script_is_call(&class->methods.items[i], side))
            write_field(
                self, method->name, method->doc,
                arena_format(self->memory, "fun(%s)", parameters_of(self, method, nullptr)));
    }
}

static const char *call_overloads(const annotation_writer *self, ent_side side)
{
    buffer text = {.memory = self->memory};
    for (size_t i = 0; i < self->classes.count; i++) {
        const script_class *class = &self->classes.items[i];
        if (class->adds_calls[side])
            buffer_format(&text, "---@overload fun(holder: %s.%s): %s.%s.%s\n", self->prefix,
                          class->name, self->prefix, class->name, model_side_name(side));
    }
    return buffer_text(&text);
}

static const char *handle_overloads(const annotation_writer *self)
{
    buffer text = {.memory = self->memory};
    for (size_t i = 0; i < self->classes.count; i++) {
        const script_class *class = &self->classes.items[i];
        const char *first = arena_format(self->memory, "self: %s.%s", self->prefix, class->name);
        for (size_t j = 0; j < class->methods.count; j++) {
            const script_method *each = &class->methods.items[j];
            if (each->method->side != ENT_SIDE_CLIENT)
                buffer_format(&text,
                              "---@overload fun(subject: \"%s\", side: \"%s\", method: \"%s\", "
                              "handler: fun(%s): boolean?)\n",
                              class->name, model_side_name(each->method->side), each->name,
                              parameters_of(self, each->method, first));
        }
    }
    return buffer_text(&text);
}

/* ---- The file ---- */

static const char *prefix_of(arena *memory, const char *module)
{
    char *prefix = arena_format(memory, "%s%s", isdigit((unsigned char)*module) ? "_" : "", module);
    for (char *at = prefix; *at; at++) {
        if ((unsigned char)*at >= 0x80 || !isalnum((unsigned char)*at))
            *at = '_';
    }
    return prefix;
}

const char *lua_annotations(arena *memory, const model *schema, const char *module)
{
    annotation_writer self = {memory, .prefix = prefix_of(memory, module),
                              .classes = script_classes_of(memory, schema)};
    out_init(&self.out, memory, 2);
    out_line(&self.out,
             "---@meta %s\n-- Generated by entdef, for editors. Do not edit: change the schema.",
             module);
    for (uint32_t i = 0; i < schema->type_count; i++) {
        if (schema->types[i]->rt.kind == ENT_KIND_ENUM)
            write_enum(&self, schema->types[i]);
    }
    for (size_t i = 0; i < self.classes.count; i++) {
        const script_class *class = &self.classes.items[i];
        write_class(&self, class);
        for (ent_side side = ENT_SIDE_BASE; side <= ENT_SIDE_CLIENT; side++) {
            if (class->adds_calls[side])
                write_calls(&self, class, side);
        }
    }
    out_blank(&self.out);
    template_writer common;
    template_init(&common, memory);
    template_set(&common, HOLE("m"), self.prefix);
    for (ent_side side = ENT_SIDE_BASE; side <= ENT_SIDE_CLIENT; side++)
        template_set(&common, HOLE(model_side_name(side)), call_overloads(&self, side));
    template_set(&common, HOLE("handle"), handle_overloads(&self));
    template_put(&common, (const char *)lua_in);
    out_text(&self.out, "%s", common.text.bytes);
    return buffer_text(&self.out.text);
}
