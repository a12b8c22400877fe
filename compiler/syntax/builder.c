/* Makes the nodes of the syntax tree. A node's span covers all that it holds. */
#include "syntax/builder.h"

syntax_name build_name(builder *tree, token name)
{
    return (syntax_name){span_text(tree->memory, name.where), name.where};
}

syntax_value *build_atom(builder *tree, token atom)
{
    syntax_value *value = ARENA_NEW(tree->nodes, syntax_value);
    value->where = atom.where;
    if (atom.kind == TOKEN_STRING) {
        value->kind = SYNTAX_STRING;
        value->text = token_string(atom, &value->size, tree->errors);
        return value;
    }
    value->kind = atom.kind == TOKEN_NAME    ? SYNTAX_NAME
                  : atom.kind == TOKEN_FLOAT ? SYNTAX_FLOAT
                                             : SYNTAX_INTEGER;
    value->text = span_text(tree->memory, atom.where);
    return value;
}

syntax_value *build_qualified(builder *tree, token qualifier, token name)
{
    syntax_value *value = build_atom(tree, name);
    value->qualifier = span_text(tree->memory, qualifier.where);
    value->where.start = qualifier.where.start;
    return value;
}

syntax_value *build_negated(token minus, syntax_value *value)
{
    value->is_negated = true;
    value->where.start = minus.where.start;
    return value;
}

syntax_value *build_call(syntax_value *name, syntax_arguments arguments)
{
    name->kind = SYNTAX_CALL;
    name->items = arguments.items;
    name->where.end = arguments.where.end;
    return name;
}

syntax_value *build_group(builder *tree, syntax_value_kind kind, span where, syntax_items items)
{
    syntax_value *value = ARENA_NEW(tree->nodes, syntax_value);
    *value = (syntax_value){.kind = kind, .where = where, .items = items};
    return value;
}

syntax_item *build_item(builder *tree, const syntax_value *key, const syntax_value *value)
{
    syntax_item *item = ARENA_NEW(tree->nodes, syntax_item);
    *item = (syntax_item){.key = key, .value = value};
    return item;
}

syntax_type *build_type(builder *tree, token name, token last, syntax_types parameters)
{
    syntax_type *type = ARENA_NEW(tree->nodes, syntax_type);
    type->where = span_join(name.where, last.where);
    type->name = build_name(tree, name);
    type->parameters = parameters;
    return type;
}

syntax_type *build_number_parameter(builder *tree, const syntax_value *number)
{
    syntax_type *type = ARENA_NEW(tree->nodes, syntax_type);
    *type = (syntax_type){.where = number->where, .number = number};
    return type;
}

syntax_attribute *build_attribute(builder *tree, token name, syntax_arguments arguments)
{
    syntax_attribute *attribute = ARENA_NEW(tree->nodes, syntax_attribute);
    attribute->where = arguments.where.file ? span_join(name.where, arguments.where) : name.where;
    attribute->name = build_name(tree, name);
    attribute->arguments = arguments;
    return attribute;
}

syntax_member *build_parameter(builder *tree, token name, const syntax_type *type,
                               syntax_attributes attributes)
{
    syntax_member *member = ARENA_NEW(tree->nodes, syntax_member);
    member->where = span_join(name.where, attributes.last ? attributes.last->where : type->where);
    member->doc = name.doc;
    member->name = build_name(tree, name);
    member->type = type;
    member->attributes = attributes;
    return member;
}
