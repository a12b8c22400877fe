/* A C# file on the package in clients/unity. Names are in Pascal case, so that none is a keyword or
 * starts with an underscore and a letter, as its private ones do. Types are named from `global::`,
 * since a member may hide one. */
#include "emit/client/client.h"

#include "emit/script/script.h"
#include "support/text.h"

#include <ctype.h>
#include <inttypes.h>

#define OF_OBJECT " Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString "
#define OURS "global::Entdef."

typedef struct file_writer {
    client_plan plan;
    arena *memory;
    writer out;
    const char *space; /* the namespace */
} file_writer;

static const char *in_pascal_case(arena *memory, const char *name)
{
    buffer text = {.memory = memory};
    for (bool is_first = true; *name; name++) {
        unsigned char letter = (unsigned char)*name;
        if (letter < 128 && isalnum(letter))
            buffer_add_char(&text, (char)(is_first ? toupper(letter) : letter));
        is_first = letter >= 128 || !isalnum(letter);
    }
    return text_join(memory, text.size && !isdigit((unsigned char)*text.bytes) ? "" : "_", "",
                     buffer_text(&text));
}

static const client_language csharp = {in_pascal_case, " Fields Methods Schema ",
                                       OF_OBJECT "Entity Fields Id IsAlive Methods ", true};

static void write_doc(file_writer *self, const char *doc)
{
    buffer text = {.memory = self->memory};
    for (const char *line; (line = script_doc_line(self->memory, &doc));) {
        buffer_add(&text, text.size ? "\n/// " : "/// <summary>");
        for (; *line; line++) {
            if (strchr("<>&", *line))
                buffer_add(&text, *line == '<' ? "&lt;" : *line == '>' ? "&gt;" : "&amp;");
            else
                buffer_add_char(&text, *line);
        }
    }
    if (text.size)
        out_line(&self->out, "%s</summary>", buffer_text(&text));
}

static void open_block(writer *out, const char *head)
{
    out_line(out, "%s\n{", head);
    out->depth++;
    out->just_opened = true;
}

#define OPEN(self, ...) open_block(&(self)->out, arena_format((self)->memory, __VA_ARGS__))

/* ---- Types ---- */

static const char *declared(const file_writer *self, const char *spelt)
{
    return arena_format(self->memory, "global::%s.%s", self->space, spelt);
}

static const char *scalar_type(unsigned kind)
{
    static const char *const types[] = {"bool",   "sbyte", "short", "int",   "long",  "byte",
                                        "ushort", "uint",  "ulong", "float", "double"};
    return types[kind == ENT_KIND_REF ? ENT_KIND_U64 : kind];
}

static const char *type_of(const file_writer *self, const ent_type *type);

static const char *key_and_value(const file_writer *self, const ent_type *type)
{
    return text_join(self->memory, type_of(self, client_key_of(type)), ", ",
                     type_of(self, client_value_of(type)->type));
}

static bool is_object(const ent_type *type)
{
    return type->kind >= ENT_KIND_STR && type->kind <= ENT_KIND_MAP;
}

static const char *type_of(const file_writer *self, const ent_type *type)
{
    arena *memory = self->memory;
    if (type->kind == ENT_KIND_VECTOR)
        return text_join(memory, OURS, "", in_pascal_case(memory, type->name));
    if (client_type_is_declared(type))
        return declared(self, map_get(&self->plan.spellings, type->name));
    switch (type->kind) {
    case ENT_KIND_STR:
        return "string";
    case ENT_KIND_BYTES:
        return "byte[]";
    case ENT_KIND_ARRAY:
    case ENT_KIND_LIST:
        return text_join(memory, type_of(self, type->item), "", "[]");
    case ENT_KIND_MAP:
        return arena_format(memory, "global::System.Collections.Generic.Dictionary<%s>",
                            key_and_value(self, type));
    case ENT_KIND_OPTIONAL:
        return text_join(memory, type_of(self, type->item), "", is_object(type->item) ? "" : "?");
    default:
        return scalar_type(type->kind);
    }
}

static const char *scalar_codec(const file_writer *self, unsigned kind)
{
    static const char *const names[] = {"Bool", "I8",  "I16", "I32", "I64", "U8",
                                        "U16",  "U32", "U64", "F32", "F64"};
    return arena_format(self->memory, "_Lib.%sCodec.Only",
                        names[kind == ENT_KIND_REF ? ENT_KIND_U64 : kind]);
}

static const char *codec_of(const file_writer *self, const ent_type *type)
{
    if (client_type_has_codec(type))
        return arena_format(self->memory, "_Codecs.Of%u", tables_type_of(type)->index);
    return type->kind == ENT_KIND_VECTOR ? arena_format(self->memory, "_Lib.%sCodec.Only",
                                                        in_pascal_case(self->memory, type->name))
                                         : scalar_codec(self, type->kind);
}

/* Those of a struct, an enum or a variant, which is called `own`. */
static const char **member_names(const file_writer *self, const ent_type *type, const char *own)
{
    const char **names = ARENA_ARRAY(self->memory, const char *, type->member_count);
    map taken = {.memory = self->memory};
    if (type->kind != ENT_KIND_ENUM)
        map_add(&taken, own, own);
    for (uint32_t i = 0; i < type->member_count; i++)
        names[i] =
            client_take_name(&taken, in_pascal_case(self->memory, type->members[i].name),
                             type->kind == ENT_KIND_VARIANT ? OF_OBJECT "Arm Arms " : OF_OBJECT);
    return names;
}

static void write_members(file_writer *self, const ent_type *type, const char **names)
{
    for (uint32_t i = 0; type && i < type->member_count; i++) {
        const ent_member *each = &type->members[i];
        bool is_negative = ent_kind_is_signed(type->scalar) && each->value.i < 0;
        if (type->kind != ENT_KIND_ENUM && !each->type)
            continue;
        write_doc(self, tables_type_of(type)->source->members[i].doc);
        if (each->type)
            out_line(&self->out, "public %s %s;", type_of(self, each->type), names[i]);
        else
            out_line(&self->out, "%s = %s%" PRIu64 ",", names[i], is_negative ? "-" : "",
                     is_negative ? 0 - each->value.u : each->value.u);
    }
}

/* A variant is a struct with a field for each arm, of which `Arm` names the one that counts. */
static void write_declaration(file_writer *self, const ent_type *type)
{
    const char *name = map_get(&self->plan.spellings, type->name);
    const char **names = member_names(self, type, name);
    out_blank(&self->out);
    write_doc(self, tables_type_of(type)->source->doc);
    if (type->kind == ENT_KIND_ENUM)
        OPEN(self, "public enum %s : %s", name, scalar_type(type->scalar));
    else
        OPEN(self, "public struct %s", name);
    if (type->kind == ENT_KIND_VARIANT) {
        OPEN(self, "public enum Arms : ushort");
        for (uint32_t i = 0; i < type->member_count; i++)
            out_line(&self->out, "%s,", names[i]);
        out_close(&self->out);
        out_line(&self->out, "public Arms Arm;");
    }
    write_members(self, type, names);
    out_close(&self->out);
}

/* A lambda, from `c` and `at`, that makes a `made` of the members. */
static const char *reader_of(const file_writer *self, const ent_type *type, const char *made,
                             const char **names)
{
    buffer text = {.memory = self->memory};
    bool is_variant = type && type->kind == ENT_KIND_VARIANT;
    buffer_format(&text, "(c, at) => new %s\n{\n", made);
    if (is_variant)
        buffer_format(&text, "    Arm = (%s.Arms)_Lib.U16Codec.Only.Read(c, at),\n", made);
    for (uint32_t i = 0; type && i < type->member_count; i++) {
        const ent_member *each = &type->members[i];
        if (!each->type)
            continue;
        buffer_format(&text, "    %s = ", names[i]);
        if (is_variant)
            buffer_format(&text, "_Lib.U16Codec.Only.Read(c, at) != %u ? default(%s) : ", i,
                          type_of(self, each->type));
        buffer_format(&text, "%s.Read(c, at + %u),\n", codec_of(self, each->type), each->offset);
    }
    buffer_add_char(&text, '}');
    return buffer_text(&text);
}

static void write_custom_codec(file_writer *self, const ent_type *type)
{
    writer *out = &self->out;
    const char *made = type_of(self, type);
    const char **names = member_names(self, type, map_get(&self->plan.spellings, type->name));
    out_line(out, "new _Lib.CustomCodec<%s>(%u,", made, type->size);
    out->depth++;
    if (type->kind == ENT_KIND_ENUM) {
        const char *codec = scalar_codec(self, type->scalar);
        out_line(out,
                 "(c, at) => (%s)%s.Read(c, at),\n(c, at, value) => %s.Write(c, at, (%s)value));",
                 made, codec, codec, scalar_type(type->scalar));
        out->depth--;
        return;
    }
    out_line(out, "%s,\n(c, at, value) =>\n{", reader_of(self, type, made, names));
    if (type->kind == ENT_KIND_VARIANT)
        out_line(out, "    _Lib.U16Codec.Only.Write(c, at, (ushort)value.Arm);");
    for (uint32_t i = 0; i < type->member_count; i++) {
        const ent_member *each = &type->members[i];
        const char *test = arena_format(self->memory, "if ((int)value.Arm == %u) ", i);
        if (each->type)
            out_line(out, "    %s%s.Write(c, at + %u, value.%s);",
                     type->kind == ENT_KIND_VARIANT ? test : "", codec_of(self, each->type),
                     each->offset, names[i]);
    }
    out_line(out, "});");
    out->depth--;
}

static void write_codec(file_writer *self, const ent_type *type)
{
    writer *out = &self->out;
    arena *memory = self->memory;
    const char *class = arena_format(memory, "Codec<%s>", type_of(self, type));
    if (ent_type_is_string(type))
        class = type->kind == ENT_KIND_STR ? "TextCodec" : "BytesCodec";
    else if (type->kind == ENT_KIND_MAP)
        class = arena_format(memory, "MapCodec<%s>", key_and_value(self, type));
    else if (is_object(type))
        class = arena_format(memory, "SequenceCodec<%s>", type_of(self, type->item));
    out_text(out, "internal static readonly _Lib.%s Of%u = ", class, tables_type_of(type)->index);
    if (type->members)
        write_custom_codec(self, type);
    else if (ent_type_is_string(type))
        out_line(out, "new _Lib.%s(%u);", class, type->count);
    else if (type->kind == ENT_KIND_MAP)
        out_line(out, "new _Lib.%s(%s, %s, %u, %u);", class, codec_of(self, client_key_of(type)),
                 codec_of(self, client_value_of(type)->type), client_value_of(type)->offset,
                 type->item->size);
    else if (type->kind == ENT_KIND_OPTIONAL)
        out_line(out, "_Lib.Optional.Of%s(%s, %u, %u);", is_object(type->item) ? "Object" : "Value",
                 codec_of(self, type->item), type->item->align, type->size);
    else
        out_line(out, "new _Lib.%s(%s, %u);", class, codec_of(self, type->item),
                 type->kind == ENT_KIND_ARRAY ? type->count : 0);
}

/* ---- Classes ---- */

static bool is_sequence(const ent_type *type)
{
    return type->kind == ENT_KIND_ARRAY || type->kind == ENT_KIND_LIST;
}

/* A container is read through a view. */
static void write_getter(file_writer *self, const client_field *field)
{
    const ent_type *type = field->type;
    const char *codec = codec_of(self, type);
    write_doc(self, field->doc);
    if (type->kind == ENT_KIND_MAP)
        out_line(&self->out,
                 "public " OURS "MapView<%s> %s => new " OURS "MapView<%s>(this, %u, %s, %u);",
                 key_and_value(self, type), field->name, key_and_value(self, type), field->offset,
                 codec, field->index);
    else if (is_sequence(type))
        out_line(&self->out,
                 "public " OURS "ListView<%s> %s => new " OURS "ListView<%s>(this, %u, %s);",
                 type_of(self, type->item), field->name, type_of(self, type->item), field->offset,
                 codec);
    else
        out_line(&self->out, "public %s %s => %s.Read(_client, _at(%u));", type_of(self, type),
                 field->name, codec, field->offset);
}

/* A parameter's name may be a keyword, so each has an @. */
static void write_caller(file_writer *self, const client_method *method)
{
    const ent_type *type = method->arguments;
    buffer parameters = {.memory = self->memory}, writes = parameters;
    map taken = {.memory = self->memory};
    for (uint32_t i = 0; type && i < type->member_count; i++) {
        const ent_member *each = &type->members[i];
        const char *name =
            client_take_name(&taken, each->name, " _Codecs _Lib _ask _call _client _given _room ");
        buffer_format(&parameters, "%s%s @%s", i ? ", " : "", type_of(self, each->type), name);
        buffer_format(&writes, "%s.Write(_client, _given + %u, @%s);\n", codec_of(self, each->type),
                      each->offset, name);
    }
    write_doc(self, method->doc);
    OPEN(self, "public %s %s(%s)",
         method->reply ? arena_format(self->memory, "global::System.Threading.Tasks.Task<%s>",
                                      type_of(self, method->reply))
                       : "void",
         method->name, buffer_text(&parameters));
    out_text(&self->out, "var _given = _room(%u);\n%s", type ? type->size : 0,
             buffer_text(&writes));
    if (method->reply)
        out_line(&self->out, "return _ask(%u, _given, %s);", method->index,
                 codec_of(self, method->reply));
    else
        out_line(&self->out, "_call(%u, _given);", method->index);
    out_close(&self->out);
}

/* With those that it inherits, so that each is of this class alone. */
static void write_field_names(file_writer *self, const client_class *class, const char *holder)
{
    if (class->parent)
        write_field_names(self, class->parent, holder);
    for (size_t i = 0; i < class->fields.count; i++) {
        const client_field *each = &class->fields.items[i];
        const ent_type *type = each->type;
        const char *kind = each->is_sampled ? "Sampled" : "Value", *held = type_of(self, type);
        if (type->kind == ENT_KIND_MAP || is_sequence(type)) {
            kind = is_sequence(type) ? "List" : "Map";
            held = is_sequence(type) ? type_of(self, type->item) : key_and_value(self, type);
        }
        const char *field = arena_format(self->memory, OURS "%sField<%s, %s>", kind, holder, held);
        out_line(&self->out, "public static readonly %s %s =\n    new %s(%u, %s);", field,
                 each->name, field, each->index, codec_of(self, type));
    }
}

static void write_method_names(file_writer *self, const client_class *class, const char *holder,
                               map *taken)
{
    if (class->parent)
        write_method_names(self, class->parent, holder, taken);
    for (size_t i = 0; i < class->methods.count; i++) {
        const client_method *each = &class->methods.items[i];
        if (!each->is_handled)
            continue;
        const char *name =
            client_take_name(taken, in_pascal_case(self->memory, each->name), OF_OBJECT "Methods ");
        const char *given =
            client_take_name(taken, text_join(self->memory, name, "", "Arguments"), " ");
        const char **names = each->arguments ? member_names(self, each->arguments, given) : nullptr;
        OPEN(self, "public struct %s", given);
        write_members(self, each->arguments, names);
        out_close(&self->out);
        write_doc(self, each->doc);
        out_line(&self->out,
                 "public static readonly " OURS "Method<%s, %s> %s =\nnew " OURS
                 "Method<%s, %s>(%u, %s);",
                 holder, given, name, holder, given, each->index,
                 reader_of(self, each->arguments, given, names));
    }
}

static void write_class(file_writer *self, const client_class *class)
{
    writer *out = &self->out;
    const char *holder = declared(self, class->name), *hides = class->parent ? "new " : "";
    const char *parent = class->parent ? declared(self, class->parent->name)
                         : class->type ? OURS "Entity"
                                       : OURS "Part";
    out_blank(out);
    write_doc(self, class->doc);
    if (class->parent && class->type && class->type->layout == class->type->parent->layout) {
        out_line(out, "public class %s : %s { }", class->name, parent);
        return;
    }
    OPEN(self, "public class %s : %s", class->name, parent);
    for (size_t i = 0; i < class->fields.count; i++)
        write_getter(self, &class->fields.items[i]);
    for (size_t i = 0; i < class->parts.count; i++) {
        const client_part *each = &class->parts.items[i];
        const char *component = declared(self, each->component->name);
        write_doc(self, each->doc);
        out_line(out, "public %s %s => (%s)_part(%u);", component, each->name, component,
                 each->index);
    }
    for (size_t i = 0; i < class->methods.count; i++) {
        if (!class->methods.items[i].is_handled)
            write_caller(self, &class->methods.items[i]);
    }
    out_blank(out);
    OPEN(self, "public static %sclass Fields", hides);
    write_field_names(self, class, holder);
    out_close(out);
    out_blank(out);
    OPEN(self, "public static %sclass Methods", hides);
    write_method_names(self, class, holder, &(map){.memory = self->memory});
    out_close(out);
    out_close(out);
}

static void write_schema(file_writer *self)
{
    writer *out = &self->out;
    out_blank(out);
    out_line(out, "/// <summary>For a new Client.</summary>");
    OPEN(self, "public sealed class Schema : " OURS "Schema");
    out_line(out, "public Schema() : base(@\"\n%s\"", client_schema_text(self->plan.all));
    for (uint32_t i = self->plan.all->schema.component_count; i < self->plan.class_count; i++) {
        const client_class *class = &self->plan.classes[i];
        out_text(out, "    , " OURS "EntityType.Of(() => new %s(), %d", declared(self, class->name),
                 class->parent ? class->parent->type->index : -1);
        for (size_t j = 0; j < class->parts.count; j++) {
            const client_part *each = &class->parts.items[j];
            out_text(out, ",\n        " OURS "Instance.Of(() => new %s(), %d, %u, %u)",
                     declared(self, each->component->name), each->instance->block_at,
                     each->instance->first_bit, each->instance->first_method);
        }
        out_line(out, ")");
    }
    out_line(out, ") { }");
    out_close(out);
}

const char *csharp_client(const tables *all)
{
    arena *memory = all->memory;
    file_writer self = {client_plan_of(all, &csharp), memory,
                        .space = client_take_name(&(map){.memory = memory},
                                                  in_pascal_case(memory, all->schema.name),
                                                  " Entdef System ")};
    writer *out = &self.out;
    out_init(out, memory, 4);
    out_line(out,
             "// <auto-generated> by entdef. Do not edit: change the schema. </auto-generated>\n"
             "using _Lib = " OURS "Codecs;");
    out_blank(out);
    OPEN(&self, "namespace %s", self.space);
    for (size_t i = 0; i < all->types.count; i++) {
        if (client_type_is_declared(&all->types.items[i]->rt))
            write_declaration(&self, &all->types.items[i]->rt);
    }
    for (uint32_t i = 0; i < self.plan.class_count; i++)
        write_class(&self, &self.plan.classes[i]);
    write_schema(&self);
    out_blank(out);
    OPEN(&self, "internal static class _Codecs");
    for (size_t i = 0; i < all->types.count; i++) {
        if (client_type_has_codec(&all->types.items[i]->rt))
            write_codec(&self, &all->types.items[i]->rt);
    }
    out_close(out);
    out_close(out);
    return buffer_text(&out->text);
}
