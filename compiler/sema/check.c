/* The order of the work: declare every name, resolve each declaration, then number what only the
 * whole schema can. */
#include "sema/entity/entities.h"

static void note_lost_names(checker *c, const syntax_file *file)
{
    for (size_t i = 0; i < file->lost_names.count; i++)
        map_add(&c->lost_names, file->lost_names.items[i], c);
    c->globals.is_open = c->globals.is_open || file->lost_anything;
}

static bool is_reserved(checker *c, const syntax_declaration *syntax)
{
    const char *name = syntax->name.text;
    bool is_value = syntax->kind == SYNTAX_CONST;
    if (is_value ? !is_builtin_value_name(name) : !is_builtin_type_name(name))
        return false;
    diag_help(diag_error(c->errors, syntax->name.where, "'%s' is a built-in %s", name,
                         is_value ? "value" : "type"),
              "give this %s another name", syntax_kind_name(syntax->kind));
    return true;
}

static void declare(checker *c, const syntax_declaration *syntax)
{
    symbol *self = ARENA_NEW(c->memory, symbol);
    self->syntax = syntax;
    if (syntax->kind == SYNTAX_ENTITY)
        self->entity = ARENA_NEW(c->memory, checked_entity);
    /* One that loses its name is still checked, and uses of the name may have meant it. */
    if (is_reserved(c, syntax) || !scope_declare(c, &c->globals, syntax->name, "name", self))
        map_add(&c->lost_names, syntax->name.text, c);
    VEC_PUSH(c->memory, c->symbols, self);
    if (syntax->kind == SYNTAX_ENUM || syntax->kind == SYNTAX_VARIANT)
        for (const syntax_member *member = syntax->members.first; member; member = member->next)
            map_add(&c->choice_names, member->name.text, self);
}

static void mark_parents(const checker *c)
{
    for (size_t i = 0; i < c->symbols.count; i++) {
        const char *name = c->symbols.items[i]->syntax->parent.text;
        const scope_entry *parent = name ? scope_find(&c->globals, name) : nullptr;
        if (parent)
            ((symbol *)parent->meaning)->is_parent = true;
    }
}

/* Lists what is not listed as it is resolved, so that it comes in declared order. */
static void list_declaration(checker *c, const symbol *self)
{
    const syntax_declaration *syntax = self->syntax;
    if (syntax->kind == SYNTAX_CONST) {
        VEC_PUSH(c->memory, c->constants, self->constant);
    } else if (syntax->kind == SYNTAX_ALIAS) {
        model_alias *alias = ARENA_NEW(c->memory, model_alias);
        *alias = (model_alias){syntax->name.text, syntax->doc, self->type};
        VEC_PUSH(c->memory, c->aliases, alias);
    }
}

/* Entities go last: by then the components are listed, in an order that no entity has swayed. */
static void resolve_all(checker *c, bool wants_entities)
{
    for (size_t i = 0; i < c->symbols.count && !c->is_too_large; i++) {
        symbol *self = c->symbols.items[i];
        if ((self->syntax->kind == SYNTAX_ENTITY) == wants_entities &&
            symbol_resolve(c, self, self->syntax->name.where))
            list_declaration(c, self);
    }
}

static void list_unused(const checker *c, model *result)
{
    VEC(model_unused) unused = {};
    for (size_t i = 0; i < c->symbols.count; i++) {
        const syntax_declaration *syntax = c->symbols.items[i]->syntax;
        if (!c->symbols.items[i]->is_used && syntax->kind != SYNTAX_ENTITY)
            VEC_PUSH(c->memory, unused,
                     (model_unused){syntax_kind_name(syntax->kind), syntax->name.text,
                                    syntax->name.where});
    }
    result->unused = unused.items;
    result->unused_count = (uint32_t)unused.count;
}

static model *gather(const checker *c)
{
    model *result = ARENA_NEW(c->memory, model);
    *result = (model){
        .constants = c->constants.items,
        .aliases = c->aliases.items,
        .types = c->types.items,
        .components = c->components.items,
        .entities = (const model_entity *const *)c->entities.items,
        .key_kinds = c->key_kinds.items,
        .key_kind_count = (uint32_t)c->key_kinds.count,
        .constant_count = (uint32_t)c->constants.count,
        .alias_count = (uint32_t)c->aliases.count,
        .type_count = (uint32_t)c->types.count,
        .component_count = (uint32_t)c->components.count,
        .entity_count = (uint32_t)c->entities.count,
    };
    list_unused(c, result);
    return result;
}

model *check_files(const syntax_file *const *files, size_t count, bool lacks_files,
                   diagnostics *errors)
{
    arena *memory = errors->memory;
    checker *c = ARENA_NEW(memory, checker);
    arena scratch = {};
    c->memory = memory;
    c->scratch = &scratch;
    c->errors = errors;
    c->lost_names = c->choice_names = c->constant_values = c->kinds_by_name = c->sheet_columns =
        (map){.memory = memory};
    scope_init(c, &c->globals, nullptr);
    for (size_t kind = 0; kind < SYNTAX_KIND_COUNT; kind++)
        scope_init(c, &c->former_globals[kind], nullptr);
    c->globals.is_open = lacks_files;
    types_init(c);

    for (size_t i = 0; i < count; i++) {
        note_lost_names(c, files[i]);
        for (const syntax_declaration *each = files[i]->declarations.first; each; each = each->next)
            if (each->kind != SYNTAX_IMPORT)
                declare(c, each);
    }
    mark_parents(c);
    resolve_all(c, false);
    resolve_all(c, true);
    for (size_t i = 0; i < count && !c->is_too_large; i++)
        if (files[i]->sheet)
            check_headings(c, files[i]->sheet);
    number_entities(c);
    list_keys(c);
    model *result = diag_failed(errors) ? nullptr : gather(c);
    arena_fini(&scratch);
    return result;
}
