/* A TypeScript module on the package `entdef`, which it knows as `$`. Each of its private names
 * starts with that sign too, which no name in a schema can. */
#include "emit/client/client.h"

#include "emit/script/script.h"
#include "support/text.h"

#include <inttypes.h>

#define KEYWORDS                                                                                   \
    " arguments await break case catch class const continue debugger default delete do else enum " \
    "eval export extends false finally for function if implements import in instanceof interface " \
    "let new null package private protected public return static super switch this throw true "    \
    "try typeof var void while with yield "

typedef struct module_writer {
    client_plan plan;
    arena *memory;
    writer out;
} module_writer;

static const char *as_written(arena *memory, const char *name)
{
    (void)memory;
    return name;
}

static const client_language typescript = {
    as_written,
    KEYWORDS
    "Object any as bigint boolean exports infer keyof never number object readonly require "
    "schema string symbol undefined unique unknown ",
    " __proto__ constructor entity hasOwnProperty id isAlive then toString valueOf ", false};

static void write_doc(module_writer *self, const char *doc)
{
    buffer text = {.memory = self->memory};
    for (const char *line; (line = script_doc_line(self->memory, &doc));) {
        buffer_add(&text, text.size ? "\n * " : "/** ");
        for (; *line; line++) {
            buffer_add_char(&text, *line);
            buffer_add(&text, line[0] == '*' && line[1] == '/' ? "\\" : "");
        }
    }
    if (text.size)
        out_line(&self->out, "%s */", buffer_text(&text));
}

/* ---- Types ---- */

static bool is_wide(const ent_type *type)
{
    return type->size == 8 && (ent_kind_is_integer(type->scalar) || type->kind == ENT_KIND_REF);
}

static bool is_matrix(const ent_type *type)
{
    return type->kind == ENT_KIND_VECTOR && type->count > 4;
}

static const char *type_of(const module_writer *self, const ent_type *type)
{
    arena *memory = self->memory;
    if (client_type_is_declared(type))
        return map_get(&self->plan.spellings, type->name);
    switch (type->kind) {
    case ENT_KIND_BOOL:
        return "boolean";
    case ENT_KIND_VECTOR:
        return is_matrix(type) ? "readonly number[]" : arena_format(memory, "$.Vec%u", type->count);
    case ENT_KIND_STR:
        return "string";
    case ENT_KIND_BYTES:
        return "$.Bytes";
    case ENT_KIND_ARRAY:
    case ENT_KIND_LIST: {
        const char *item = type_of(self, type->item);
        return arena_format(memory, strchr(item, ' ') ? "readonly (%s)[]" : "readonly %s[]", item);
    }
    case ENT_KIND_MAP:
        return arena_format(memory, "$.Entries<%s, %s>", type_of(self, client_key_of(type)),
                            type_of(self, client_value_of(type)->type));
    case ENT_KIND_OPTIONAL:
        return arena_format(memory, "%s | null", type_of(self, type->item));
    default:
        return is_wide(type) ? "bigint" : "number";
    }
}

static const char *scalar_codec(unsigned kind)
{
    static const char *const codecs[] = {"$.bool", "$.i8",  "$.i16", "$.i32", "$.i64", "$.u8",
                                         "$.u16",  "$.u32", "$.u64", "$.f32", "$.f64"};
    return codecs[kind == ENT_KIND_REF ? ENT_KIND_U64 : kind];
}

static const char *codec_of(const module_writer *self, const ent_type *type)
{
    if (client_type_has_codec(type))
        return arena_format(self->memory, "$%u", tables_type_of(type)->index);
    if (type->kind != ENT_KIND_VECTOR)
        return scalar_codec(type->kind);
    return is_matrix(type) ? (type->count == 9 ? "$.mat3" : "$.mat4")
                           : arena_format(self->memory, "$.vec%u", type->count);
}

static const char *member_doc(const ent_type *type, uint32_t index)
{
    return tables_type_of(type)->source->members[index].doc;
}

static void write_enum(module_writer *self, const ent_type *type)
{
    out_line(&self->out, "export type %s = %s;", type_of(self, type),
             script_choices(self->memory, tables_type_of(type)->source, " | "));
    out_line(&self->out, "const %s = $.enumeration(%s, [", codec_of(self, type),
             scalar_codec(type->scalar));
    for (const ent_member *each = type->members; each < type->members + type->member_count;
         each++) {
        bool is_negative = ent_kind_is_signed(type->scalar) && each->value.i < 0;
        out_line(&self->out, "  [\"%s\", %s%" PRIu64 "%s],", each->name, is_negative ? "-" : "",
                 is_negative ? 0 - each->value.u : each->value.u, is_wide(type) ? "n" : "");
    }
    out_line(&self->out, "]);");
}

static void write_struct(module_writer *self, const ent_type *type)
{
    writer *out = &self->out;
    const char **names = ARENA_ARRAY(self->memory, const char *, type->member_count);
    map taken = {.memory = self->memory};
    out_open(out, "export interface %s", type_of(self, type));
    for (uint32_t i = 0; i < type->member_count; i++) {
        names[i] = client_take_name(&taken, type->members[i].name, " __proto__ ");
        write_doc(self, member_doc(type, i));
        out_line(out, "readonly %s: %s;", names[i], type_of(self, type->members[i].type));
    }
    out_close(out);
    out_line(out, "const %s: $.Codec<%s> = {\n  size: %u,\n  read: (m, at) => ({",
             codec_of(self, type), type_of(self, type), type->size);
    for (uint32_t i = 0; i < type->member_count; i++)
        out_line(out, "    %s: %s.read(m, at + %u),", names[i],
                 codec_of(self, type->members[i].type), type->members[i].offset);
    out_line(out, "  }),\n  write(m, at, value) {");
    for (uint32_t i = 0; i < type->member_count; i++)
        out_line(out, "    %s.write(m, at + %u, value.%s);", codec_of(self, type->members[i].type),
                 type->members[i].offset, names[i]);
    out_line(out, "  },\n};");
}

static void write_variant(module_writer *self, const ent_type *type)
{
    writer *out = &self->out;
    const ent_member *end = type->members + type->member_count;
    out_line(out, "export type %s =", type_of(self, type));
    for (const ent_member *arm = type->members; arm < end; arm++)
        out_line(out, "  | { readonly arm: \"%s\"%s%s }%s", arm->name,
                 arm->type ? "; readonly value: " : "", arm->type ? type_of(self, arm->type) : "",
                 arm + 1 < end ? "" : ";");
    out_line(out, "const %s = $.variant<%s>([", codec_of(self, type), type_of(self, type));
    for (const ent_member *arm = type->members; arm < end; arm++)
        out_line(out, "  [\"%s\"%s%s],", arm->name, arm->type ? ", " : "",
                 arm->type ? codec_of(self, arm->type) : "");
    out_line(out, "], %u, %u);", type->members->offset, type->size);
}

static void write_type(module_writer *self, const ent_type *type)
{
    writer *out = &self->out;
    if (client_type_is_declared(type)) {
        out_blank(out);
        write_doc(self, tables_type_of(type)->source->doc);
        (type->kind == ENT_KIND_ENUM     ? write_enum
         : type->kind == ENT_KIND_STRUCT ? write_struct
                                         : write_variant)(self, type);
        out_blank(out);
        return;
    }
    out_text(out, "const %s = ", codec_of(self, type));
    if (ent_type_is_string(type))
        out_line(out, "$.%s(%u);", type->kind == ENT_KIND_STR ? "text" : "bytes", type->count);
    else if (type->kind == ENT_KIND_MAP)
        out_line(out, "$.map(%s, %s, %u, %u);", codec_of(self, client_key_of(type)),
                 codec_of(self, client_value_of(type)->type), client_value_of(type)->offset,
                 type->item->size);
    else if (type->kind == ENT_KIND_OPTIONAL)
        out_line(out, "$.optional(%s, %u, %u);", codec_of(self, type->item), type->item->align,
                 type->size);
    else
        out_line(out, "$.sequence(%s, %u);", codec_of(self, type->item),
                 type->kind == ENT_KIND_ARRAY ? type->count : 0);
}

/* ---- Classes ---- */

/* A container is read through a view. */
static const char *field_type(const module_writer *self, const ent_type *type)
{
    if (type->kind == ENT_KIND_MAP)
        return arena_format(self->memory, "$.Dictionary<%s, %s>",
                            type_of(self, client_key_of(type)),
                            type_of(self, client_value_of(type)->type));
    return type->kind == ENT_KIND_LIST || type->kind == ENT_KIND_ARRAY
               ? arena_format(self->memory, "$.List<%s>", type_of(self, type->item))
               : type_of(self, type);
}

static void write_getter(module_writer *self, const client_field *field)
{
    const ent_type *type = field->type;
    const char *codec = codec_of(self, type);
    write_doc(self, field->doc);
    out_text(&self->out, "get %s(): %s { return ", field->name, field_type(self, type));
    if (type->kind == ENT_KIND_MAP)
        out_line(&self->out, "new $.Dictionary(this, %u, %s, %u, %s); }", field->offset, codec,
                 field->index, client_key_of(type)->kind == ENT_KIND_STR ? "true" : "false");
    else if (type->kind == ENT_KIND_LIST || type->kind == ENT_KIND_ARRAY)
        out_line(&self->out, "new $.List(this, %u, %s); }", field->offset, codec);
    else
        out_line(&self->out, "%s.read(this.$memory, this.$at(%u)); }", codec, field->offset);
}

typedef struct signature {
    const char *parameters, *names, *codec;
} signature;

static signature signature_of(const module_writer *self, const ent_type *arguments)
{
    buffer parameters = {.memory = self->memory}, names = parameters, codec = parameters;
    map taken = {.memory = self->memory};
    buffer_format(&codec, "$.tuple(%u", arguments ? arguments->size : 0);
    for (uint32_t i = 0; arguments && i < arguments->member_count; i++) {
        const ent_member *each = &arguments->members[i];
        const char *name = client_take_name(&taken, each->name, KEYWORDS);
        buffer_format(&parameters, "%s%s: %s", i ? ", " : "", name, type_of(self, each->type));
        buffer_format(&names, "%s%s", i ? ", " : "", name);
        buffer_format(&codec, ", [%s, %u]", codec_of(self, each->type), each->offset);
    }
    buffer_add_char(&codec, ')');
    return (signature){buffer_text(&parameters), buffer_text(&names), buffer_text(&codec)};
}

static void write_caller(module_writer *self, const client_method *method)
{
    signature form = signature_of(self, method->arguments);
    write_doc(self, method->doc);
    if (method->reply) {
        out_open(&self->out, "%s(%s): $.Reply<%s>", method->name, form.parameters,
                 type_of(self, method->reply));
        out_line(&self->out, "return this.$ask(%u, %s, [%s], %s);", method->index, form.codec,
                 form.names, codec_of(self, method->reply));
    } else {
        out_open(&self->out, "%s(%s): void", method->name, form.parameters);
        out_line(&self->out, "this.$call(%u, %s, [%s]);", method->index, form.codec, form.names);
    }
    out_close(&self->out);
}

/* What `watch`, `sample` and `handle` take, by name. */
static void write_name_types(module_writer *self, const client_class *class, const char *parent)
{
    buffer fields = {.memory = self->memory}, sampled = fields, calls = fields;
    for (size_t i = 0; i < class->fields.count; i++) {
        const client_field *each = &class->fields.items[i];
        const char *line =
            arena_format(self->memory, "  %s: %s;\n", each->name, field_type(self, each->type));
        buffer_add(&fields, line);
        buffer_add(&sampled, each->is_sampled ? line : "");
    }
    for (size_t i = 0; i < class->methods.count; i++) {
        const client_method *each = &class->methods.items[i];
        if (each->is_handled)
            buffer_format(&calls, "  %s: [%s];\n", each->name,
                          signature_of(self, each->arguments).parameters);
    }
    const char *const names[] = {"$fields", "$sampled", "$calls"};
    const buffer *lines[] = {&fields, &sampled, &calls};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (lines[i]->size)
            out_line(&self->out, "declare readonly %s: %s[\"%s\"] & {\n%s};", names[i], parent,
                     names[i], buffer_text(lines[i]));
    }
}

static void write_table(module_writer *self, const client_class *class)
{
    writer *out = &self->out;
    out_line(out, "$.describe(%s, {\n  fields: [", class->name);
    for (size_t i = 0; i < class->fields.count; i++) {
        const client_field *each = &class->fields.items[i];
        out_line(out, "    [\"%s\", %u, %s],", each->name, each->index, codec_of(self, each->type));
    }
    out_line(out, "  ],\n  calls: [");
    for (size_t i = 0; i < class->methods.count; i++) {
        const client_method *each = &class->methods.items[i];
        if (each->is_handled)
            out_line(out, "    [\"%s\", %u, %s],", each->name, each->index,
                     signature_of(self, each->arguments).codec);
    }
    out_line(out, "  ],\n  parts: [");
    for (size_t i = 0; i < class->parts.count; i++) {
        const client_part *each = &class->parts.items[i];
        out_line(out, "    [%s, %d, %u, %u],", each->component->name, each->instance->block_at,
                 each->instance->first_bit, each->instance->first_method);
    }
    out_line(out, "  ],\n});");
}

static void write_class(module_writer *self, const client_class *class)
{
    writer *out = &self->out;
    const char *parent = class->parent ? class->parent->name : class->type ? "$.Entity" : "$.Part";
    out_blank(out);
    write_doc(self, class->doc);
    if (!class->fields.count && !class->parts.count && !class->methods.count) {
        out_line(out, "export class %s extends %s {}", class->name, parent);
        return;
    }
    out_open(out, "export class %s extends %s", class->name, parent);
    write_name_types(self, class, parent);
    out_blank(out);
    for (size_t i = 0; i < class->fields.count; i++)
        write_getter(self, &class->fields.items[i]);
    for (size_t i = 0; i < class->parts.count; i++) {
        const client_part *each = &class->parts.items[i];
        write_doc(self, each->doc);
        out_line(out, "get %s(): %s { return this.$part(%u) as %s; }", each->name,
                 each->component->name, each->index, each->component->name);
    }
    for (size_t i = 0; i < class->methods.count; i++) {
        if (!class->methods.items[i].is_handled)
            write_caller(self, &class->methods.items[i]);
    }
    out_close(out);
    write_table(self, class);
}

const char *typescript_client(const tables *all)
{
    module_writer self = {client_plan_of(all, &typescript), .memory = all->memory};
    writer *out = &self.out;
    out_init(out, self.memory, 2);
    out_line(out, "// Generated by entdef. Do not edit: change the schema.\n"
                  "/* eslint-disable */\n"
                  "import * as $ from \"entdef\";");
    out_blank(out);
    for (size_t i = 0; i < all->types.count; i++) {
        if (client_type_has_codec(&all->types.items[i]->rt))
            write_type(&self, &all->types.items[i]->rt);
    }
    for (uint32_t i = 0; i < self.plan.class_count; i++)
        write_class(&self, &self.plan.classes[i]);
    out_blank(out);
    out_line(out, "/** For `Client.create`. */\nexport const schema: $.Schema = {\n  types: [");
    for (uint32_t i = all->schema.component_count; i < self.plan.class_count; i++)
        out_line(out, "    %s,", self.plan.classes[i].name);
    out_line(out, "  ],\n  bytes: `\n%s`,\n};", client_schema_text(all));
    return buffer_text(&out->text);
}
