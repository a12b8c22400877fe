/* A Python stub. What every schema's has is in python.in. There and here, `$` starts each of
 * the stub's private names, and stands for a prefix that no name in the schema has. */
#include "emit/script/script.h"

#include "support/map.h"

#include <string.h>

static const unsigned char python_in[] = {
#embed "python.in" suffix(, 0)
};

typedef struct stub_writer {
    arena *memory;
    const model *schema;
    script_classes classes;
    writer out;
    const char *prefix;
    map declared; /* the schema's own names */
    map members;  /* names in any class, which hide a type of the same name there */
} stub_writer;

/* What a script reads, what it may write, and what a handler is given. */
typedef enum use {
    READ,
    WRITE,
    PLAIN
} use;

static const char keywords[] =
    " False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield ";

/* ---- Text ---- */

static void write_code(stub_writer *self, const char *code)
{
    buffer text = {.memory = self->memory};
    for (; *code; code++) {
        if (*code == '$')
            buffer_add(&text, self->prefix);
        else
            buffer_add_char(&text, *code);
    }
    out_text(&self->out, "%s", buffer_text(&text));
}

#define CODE(self, ...) write_code(self, arena_format((self)->memory, __VA_ARGS__))

static void write_doc(stub_writer *self, const char *doc)
{
    buffer text = {.memory = self->memory};
    for (const char *line; (line = script_doc_line(self->memory, &doc));) {
        buffer_add(&text, text.size ? "\n" : "\"\"\"");
        for (; *line; line++) {
            buffer_add(&text, *line == '\\' || *line == '"' ? "\\" : "");
            buffer_add_char(&text, *line);
        }
    }
    if (text.size)
        out_line(&self->out, "%s\"\"\"", buffer_text(&text));
}

/* ---- Names ---- */

static bool is_keyword(const char *name)
{
    return script_word_is_in(name, keywords);
}

static bool is_the_modules(const stub_writer *self, const char *name)
{
    static const char others[] = " Entity Vector handle __name__ __doc__ __package__ __loader__ "
                                 "__spec__ ";
    return script_word_is_in(name, others) ||
           strstr((const char *)python_in, arena_format(self->memory, "\ndef %s(", name));
}

/* A declared name as the module has it. */
static const char *exported(const stub_writer *self, const char *name)
{
    if (!is_keyword(name) && !is_the_modules(self, name))
        return name;
    do
        name = arena_format(self->memory, "%s_", name);
    while (map_get(&self->declared, name));
    return name;
}

/* A name of the module's, where a member may hide it. */
static const char *unhidden(const stub_writer *self, const char *name)
{
    return map_get(&self->members, name) ? arena_format(self->memory, "$is_%s", name) : name;
}

static const char *declared_type(const stub_writer *self, const char *name)
{
    return unhidden(self, exported(self, name));
}

static const char *builtin(const stub_writer *self, const char *name)
{
    bool is_hidden = map_get(&self->members, name) || map_get(&self->declared, name);
    return is_hidden ? arena_format(self->memory, "$b.%s", name) : name;
}

/* A member's name as an attribute, or NULL where only a subscript is sure to reach it. */
static const char *attribute(const stub_writer *self, const char *name)
{
    if (!is_keyword(name))
        return strncmp(name, "__", 2) == 0 ? nullptr : name;
    name = arena_format(self->memory, "%s_", name);
    const char *first = map_get(&self->members, name);
    return first && strcmp(first, name) == 0 ? nullptr : name;
}

static void note_name(stub_writer *self, map *names, const char *name)
{
    map_set(names, name, name);
    if (names == &self->members && is_keyword(name))
        map_add(names, arena_format(self->memory, "%s_", name), name);
    /* A longer prefix is still one that no earlier name has. */
    while (strncmp(name, self->prefix, strlen(self->prefix)) == 0)
        self->prefix = arena_format(self->memory, "%se_", self->prefix);
}

static void note_names(stub_writer *self)
{
    for (uint32_t i = 0; i < self->schema->type_count; i++) {
        if (self->schema->types[i]->rt.kind == ENT_KIND_ENUM)
            note_name(self, &self->declared, self->schema->types[i]->rt.name);
    }
    for (size_t i = 0; i < self->classes.count; i++) {
        const script_class *class = &self->classes.items[i];
        note_name(self, &self->declared, class->name);
        for (size_t j = 0; j < class->methods.count; j++)
            note_name(self, &self->members, class->methods.items[j].name);
        for (size_t j = 0; j < class->fields.count; j++)
            note_name(self, &self->members, class->fields.items[j].name);
    }
}

/* ---- Types ---- */

static const char *type_of(const stub_writer *self, const model_type *type, use how);

static const char *type_of_container(const stub_writer *self, const model_type *type, use how)
{
    bool is_map = type->rt.kind == ENT_KIND_MAP;
    const model_type *item = is_map ? type->item->members[1].type : type->item;
    const char *key = is_map ? arena_format(self->memory, "%s, ",
                                            type_of(self, type->item->members[0].type, READ))
                             : "";
    const char *name = is_map ? "$t.Mapping" : "$t.Sequence", *value = type_of(self, item, how);
    if (how == PLAIN)
        name = builtin(self, is_map ? "dict" : "list");
    if (how == READ) {
        name = is_map ? "$Map" : type->rt.kind == ENT_KIND_LIST ? "$List" : "$Array";
        const char *written = item->rt.kind < ENT_KIND_VECTOR ? value : type_of(self, item, WRITE);
        value = arena_format(self->memory, "%s, %s", value, written);
    }
    return arena_format(self->memory, "%s[%s%s]", name, key, value);
}

static const char *type_of_record(const stub_writer *self, const model_type *type, use how)
{
    const char *name = declared_type(self, type->rt.name);
    const char *plain = arena_format(self->memory, "$values_%s", type->rt.name);
    if (type->rt.kind == ENT_KIND_VARIANT)
        plain = arena_format(self->memory, "%s | $t.Literal[%s]", plain,
                             script_choices(self->memory, type, ", "));
    if (how == WRITE)
        return arena_format(self->memory, "%s | %s", name, plain);
    return how == READ ? name : plain;
}

static const char *type_of(const stub_writer *self, const model_type *type, use how)
{
    static const char *const simple[ENT_KIND_VARIANT + 1] = {[ENT_KIND_BOOL] = "bool",
                                                             [ENT_KIND_F32] = "float",
                                                             [ENT_KIND_F64] = "float",
                                                             [ENT_KIND_STR] = "str",
                                                             [ENT_KIND_BYTES] = "bytes"};
    uint8_t kind = type->rt.kind;
    if (simple[kind] || ent_kind_is_integer(kind))
        return builtin(self, simple[kind] ? simple[kind] : "int");
    if (kind == ENT_KIND_ENUM)
        return declared_type(self, type->rt.name);
    if (kind == ENT_KIND_REF)
        return arena_format(self->memory, "%s | None",
                            type->rt.name ? declared_type(self, type->rt.name)
                                          : unhidden(self, "Entity"));
    if (kind == ENT_KIND_VECTOR && how == READ)
        return unhidden(self, "Vector");
    if (kind == ENT_KIND_VECTOR)
        return arena_format(self->memory, how == WRITE ? "$t.Sequence[%s]" : "$b.tuple[%s, ...]",
                            builtin(self, "float"));
    if (kind == ENT_KIND_OPTIONAL)
        return arena_format(self->memory, "%s | %s", type_of(self, type->item, how),
                            type->item->rt.kind == ENT_KIND_REF ? "$t.Literal[0]" : "None");
    return (kind >= ENT_KIND_STRUCT ? type_of_record : type_of_container)(self, type, how);
}

static const char *written_type(const stub_writer *self, const script_field *field)
{
    return field->type ? type_of(self, field->type, WRITE) : "$t.Literal[True]";
}

static const char *type_of_field(const stub_writer *self, const script_class *class,
                                 const script_field *field)
{
    if (field->component)
        return arena_format(self->memory, "$t.Final[%s]",
                            declared_type(self, field->component->name));
    const char *written = written_type(self, field);
    const char *read = field->type ? type_of(self, field->type, READ) : written;
    if (class->kind == SCRIPT_VARIANT)
        read = arena_format(self->memory, "%s | None", read);
    return strcmp(read, written) == 0 ? read
                                      : arena_format(self->memory, "$Field[%s, %s]", read, written);
}

/* ---- Classes ---- */

/* Parameters go by position, so one whose name would not do is numbered. */
static void write_method(stub_writer *self, const model_method *method)
{
    const char *name = attribute(self, method->name);
    if (!name)
        return;
    CODE(self, "def %s($self", name);
    for (uint32_t i = 0; method->arguments && i < method->arguments->rt.member_count; i++) {
        const model_member *member = &method->arguments->members[i];
        name = member->name;
        if (is_keyword(name) || *name == '_')
            name = arena_format(self->memory, "$%u", i + 1);
        CODE(self, ", %s: %s", name, type_of(self, member->type, WRITE));
    }
    if (method->reply)
        CODE(self, ", $reply: $t.Callable[[%s | None, $b.str | None], $b.object] = ...",
             type_of(self, model_reply_type(method), PLAIN));
    write_code(self, method->doc ? ", /) -> None:\n" : ", /) -> None: ...\n");
    self->out.depth++;
    write_doc(self, method->doc);
    self->out.depth--;
}

static void write_calls(stub_writer *self, const script_class *class, ent_side side)
{
    const script_class *parent = script_caller(class->parent, side);
    const char *name = model_side_name(side);
    out_blank(&self->out);
    CODE(self, "class $%s_%s(%s):\n", name, class->name,
         parent ? arena_format(self->memory, "$%s_%s", name, parent->name) : "$Record");
    self->out.depth++;
    CODE(self, "\"\"\"The %s methods of %s.\"\"\"\n", name, class->name);
    for (size_t i = 0; i < class->methods.count; i++) {
        if (script_is_call(&class->methods.items[i], side))
            write_method(self, class->methods.items[i].method);
    }
    self->out.depth--;
}

static void write_class(stub_writer *self, const script_class *class)
{
    static const char *const roots[] = {"$Record", "$Record", "$Holder", "Entity"};
    out_blank(&self->out);
    CODE(self, "class %s(%s):\n", exported(self, class->name),
         class->parent ? exported(self, class->parent->name) : roots[class->kind]);
    size_t start = self->out.text.size;
    self->out.depth++;
    write_doc(self, class->doc);
    for (size_t i = 0; i < class->fields.count; i++) {
        const script_field *field = &class->fields.items[i];
        if (!attribute(self, field->name))
            continue;
        CODE(self, "%s: %s\n", attribute(self, field->name), type_of_field(self, class, field));
        write_doc(self, field->doc);
    }
    for (ent_side side = ENT_SIDE_BASE; side <= ENT_SIDE_CLIENT; side++) {
        if (class->adds_calls[side])
            CODE(self, "def $%s(self) -> $%s_%s: ...\n", model_side_name(side),
                 model_side_name(side), class->name);
    }
    if (self->out.text.size == start)
        write_code(self, "...\n");
    self->out.depth--;
    for (ent_side side = ENT_SIDE_BASE; side <= ENT_SIDE_CLIENT; side++) {
        if (class->adds_calls[side])
            write_calls(self, class, side);
    }
}

/* The dict that can be given for a struct or a variant. */
static void write_values(stub_writer *self, const script_class *class)
{
    out_blank(&self->out);
    CODE(self, "$values_%s = $t.TypedDict(\"$values_%s\", {\n", class->name, class->name);
    for (size_t i = 0; i < class->fields.count; i++) {
        const script_field *field = &class->fields.items[i];
        CODE(self, "    \"%s\": %s,\n", field->name, written_type(self, field));
    }
    write_code(self, "}, total=False)\n");
}

static void write_alias(stub_writer *self, const char *name)
{
    if (map_get(&self->members, name))
        CODE(self, "$is_%s = %s\n", name, name);
}

static void write_enum(stub_writer *self, const model_type *type)
{
    out_blank(&self->out);
    CODE(self, "%s = $t.Literal[%s]\n", exported(self, type->rt.name),
         script_choices(self->memory, type, ", "));
    write_doc(self, type->doc);
    write_alias(self, exported(self, type->rt.name));
}

/* ---- Handlers ---- */

static void write_handle(stub_writer *self, const script_class *class, const script_method *each)
{
    const model_type *arguments = each->method->arguments;
    CODE(self,
         "@$t.overload\ndef handle(subject: $b.type[$any_%s], side: $t.Literal[\"%s\"], "
         "method: $t.Literal[\"%s\"], /) -> $Decorator[$t.Callable[[$any_%s",
         class->name, model_side_name(each->method->side), each->name, class->name);
    for (uint32_t i = 0; arguments && i < arguments->rt.member_count; i++)
        CODE(self, ", %s", type_of(self, arguments->members[i].type, PLAIN));
    write_code(self, "], $b.object]]: ...\n");
}

static void write_handles(stub_writer *self)
{
    bool is_overloaded = false;
    out_blank(&self->out);
    for (size_t i = 0; i < self->classes.count; i++) {
        const script_class *class = &self->classes.items[i];
        if (class->methods.count)
            CODE(self, "$any_%s = $t.TypeVar(\"$any_%s\", bound=%s)\n", class->name, class->name,
                 exported(self, class->name));
    }
    out_blank(&self->out);
    for (size_t i = 0; i < self->classes.count; i++) {
        const script_class *class = &self->classes.items[i];
        for (size_t j = 0; j < class->methods.count; j++) {
            if (class->methods.items[j].method->side == ENT_SIDE_CLIENT)
                continue;
            write_handle(self, class, &class->methods.items[j]);
            is_overloaded = true;
        }
    }
    CODE(self,
         "%sdef handle(subject: str, side: $t.Literal[\"base\", \"cell\"], method: str, /) -> "
         "$Decorator[$t.Callable[..., $b.object]]:\n"
         "    \"\"\"Adds a handler. One that returns False passes the call on.\"\"\"\n",
         is_overloaded ? "@$t.overload\n" : "");
}

const char *python_stub(arena *memory, const model *schema)
{
    stub_writer self = {memory,
                        schema,
                        script_classes_of(memory, schema),
                        .prefix = "_",
                        .declared = {.memory = memory},
                        .members = {.memory = memory}};
    out_init(&self.out, memory, 4);
    note_names(&self);
    write_code(&self, (const char *)python_in);
    write_alias(&self, "Entity");
    write_alias(&self, "Vector");
    for (uint32_t i = 0; i < schema->type_count; i++) {
        if (schema->types[i]->rt.kind == ENT_KIND_ENUM)
            write_enum(&self, schema->types[i]);
    }
    for (size_t i = 0; i < self.classes.count; i++)
        write_class(&self, &self.classes.items[i]);
    out_blank(&self.out);
    for (size_t i = 0; i < self.classes.count; i++)
        write_alias(&self, exported(&self, self.classes.items[i].name));
    for (size_t i = 0; i < self.classes.count && self.classes.items[i].kind < SCRIPT_COMPONENT; i++)
        write_values(&self, &self.classes.items[i]);
    write_handles(&self);
    return buffer_text(&self.out.text);
}
