/* Questions to an XML tree, and the report of what no question reached. */
#include "legacy/xml.h"

#include <string.h>

xml_node *xml_peek(const xml_node *node, const char *name)
{
    for (size_t i = 0; i < xml_count(node); i++)
        if (strcmp(node->children.items[i]->name, name) == 0)
            return node->children.items[i];
    return nullptr;
}

xml_node *xml_child(xml_node *node, const char *name)
{
    xml_node *child = xml_peek(node, name);
    if (child)
        child->is_read = true;
    return child;
}

size_t xml_count(const xml_node *node)
{
    return node ? node->children.count : 0;
}

xml_node *xml_item(xml_node *node, size_t index)
{
    node->children.items[index]->is_read = true;
    return node->children.items[index];
}

const char *xml_text(xml_node *node)
{
    if (!node)
        return "";
    node->text_is_read = true;
    return node->text;
}

const char *xml_attribute(const xml_node *node, const char *name)
{
    for (size_t i = 0; node && i < node->attributes.count; i += 2)
        if (strcmp(node->attributes.items[i], name) == 0)
            return node->attributes.items[i + 1];
    return nullptr;
}

void xml_skip(xml_node *node)
{
    if (node)
        node->is_read = node->is_skipped = true;
}

void xml_move_comments(arena *memory, text_list *from, text_list *to)
{
    if (!to->count) { /* a list that is handed from member to member is not copied each time */
        *to = *from;
        *from = (text_list){};
    }
    for (size_t i = 0; i < from->count; i++)
        VEC_PUSH(memory, *to, from->items[i]);
    from->count = 0;
}

void xml_take_comments(arena *memory, xml_node *node, text_list *to)
{
    xml_move_comments(memory, &node->above, to);
    xml_move_comments(memory, &node->beside, to);
    for (size_t i = 0; i < node->children.count; i++)
        xml_take_comments(memory, node->children.items[i], to);
    xml_move_comments(memory, &node->below, to);
}

static const char *reason_for(const char *tag)
{
    static const char *const reasons[][2] = {
        {"DatabaseLength", "is a column size, and does not become a bound"},
        {"implementedBy", "names Python code, which is kept only as a comment"},
        {"ReturnValues",
         "is read only for a reliable base or cell method of BigWorld's, and is left out"},
        {"Args", "is not read by KBEngine, so its arguments are left out"},
        {"Arg", "is not read beside <Args>, and is left out"},
        {"size", "is not read here by the engine, and is ignored"},
        {"AllowNone", "is not read here by the engine, and is ignored"},
        {"Default", "is not read here by the engine, and is ignored"},
        {"Parent", "is not read here by the engine, and is ignored"},
        {"Volatile", "is not read here by the engine, and is ignored"},
    };
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (strcmp(reasons[i][0], tag) == 0)
            return reasons[i][1];
    return "has no equivalent, and is ignored";
}

static void report_attributes(report *log, const xml_node *node)
{
    for (size_t i = 0; i < node->attributes.count; i += 2) {
        const char *name = node->attributes.items[i];
        bool is_read =
            !strcmp(name, "hasBase") || !strcmp(name, "hasCell") || !strcmp(name, "hasClient");
        if (!is_read && strncmp(name, "xmlns", 5) != 0 && strncmp(name, "xsi:", 4) != 0)
            report_warning(log, node->where, "the attribute '%s' has no equivalent, and is ignored",
                           name);
    }
}

void xml_report_unread(report *log, const xml_node *node)
{
    if (node->is_skipped)
        return;
    report_attributes(log, node);
    span stray = *node->text && !node->text_is_read ? node->text_where : node->stray_where;
    if (stray.file)
        report_warning(log, stray, "stray text is ignored");
    map read = {.memory = log->memory};
    for (size_t i = 0; i < node->children.count; i++) {
        const xml_node *child = node->children.items[i];
        if (child->is_read) {
            map_add(&read, child->name, child);
            xml_report_unread(log, child);
        } else if (map_get(&read, child->name)) {
            report_warning(log, child->where, "only the first <%s> is read, as in the engine",
                           child->name);
        } else {
            report_warning(log, child->where, "<%s> %s", child->name, reason_for(child->name));
        }
    }
}
