/* An XML file as a tree that remembers what has been read, so that the rest can be reported. */
#ifndef LEGACY_XML_H
#define LEGACY_XML_H

#include "legacy/report.h"

#define XML_MAX_DEPTH 64

typedef struct xml_node {
    const char *name;
    const char *text; /* the first run of text, trimmed; or "" */
    /* The same as KBEngine's reader gives it: each run of white space is one space, except in
     * CDATA or as character references. NULL if that changes nothing. */
    const char *condensed;
    span where; /* the name in the opening tag */
    span text_where;
    span stray_where;     /* a second run of text; or nowhere */
    text_list attributes; /* name, value, name, value... */
    VEC(struct xml_node *) children;
    /* Comments: those above it, those on the line of one of its tags, and those after its last
     * child. Each is trimmed, and may hold "\n". */
    text_list above, beside, below;
    bool is_read;
    bool text_is_read;
    bool is_skipped; /* nothing within it is to be reported */
} xml_node;

/* The root element, or NULL if it reported an error or the tree is past a limit. Keeps `path`. */
xml_node *xml_load(report *log, const char *path);

/* The first child of that name. NULL if there is none, or `node` is NULL. xml_child marks it as
 * read, and xml_peek does not. */
xml_node *xml_child(xml_node *node, const char *name);
xml_node *xml_peek(const xml_node *node, const char *name);

/* Zero if `node` is NULL. */
size_t xml_count(const xml_node *node);

/* A child by position, marked as read. */
xml_node *xml_item(xml_node *node, size_t index);

/* Marks the text as read. "" if `node` is NULL. */
const char *xml_text(xml_node *node);

/* NULL if there is none. */
const char *xml_attribute(const xml_node *node, const char *name);

/* Marks it and all within it as dealt with. `node` may be NULL. */
void xml_skip(xml_node *node);

/* Moves comments to the end of `to`: those of one list, or all in and around a node. */
void xml_move_comments(arena *memory, text_list *from, text_list *to);
void xml_take_comments(arena *memory, xml_node *node, text_list *to);

/* Warns of every element and text that was not read. */
void xml_report_unread(report *log, const xml_node *node);

#endif
