/* The Python literals that KBEngine evaluates for the default of an array or a dict. */
#ifndef LEGACY_LITERAL_H
#define LEGACY_LITERAL_H

#include "legacy/xml.h"

/* Gives a literal as a tree of the shape that BigWorld writes with elements. Each node's `name` is
 * its key in a dict, and its `text` is a word or number, a string with one `"` before it, or "["
 * for a list or tuple, or "{" for a dict. NULL if the element's text is anything else. */
xml_node *literal_parse(report *log, const xml_node *element);

#endif
