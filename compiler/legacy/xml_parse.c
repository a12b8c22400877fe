/* Builds the XML tree with expat. Every place is an offset in the decoded file, not in its repair.
 * No entity is ever expanded. */
#include "legacy/decode.h"
#include "legacy/repair.h"
#include "legacy/xml.h"
#include "support/text.h"

#include <expat.h>
#include <string.h>

typedef struct builder {
    report *log;
    arena *memory;
    const source *file;
    repaired xml;
    XML_Parser parser;
    xml_node *root;
    xml_node *open[XML_MAX_DEPTH];
    size_t depth;
    buffer text;
    uint32_t text_start;
    text_list pending; /* comments that wait for the next element */
    xml_node *last;    /* the element of the latest tag, until its line ends */
    uint32_t scanned;  /* no line ends between that tag and here */
    bool has_failed;
} builder;

static uint32_t event_start(const builder *tree)
{
    XML_Index at = XML_GetCurrentByteIndex(tree->parser);
    return repair_original_offset(&tree->xml, at < 0 ? 0 : (size_t)at);
}

static void stop(builder *tree)
{
    tree->has_failed = true;
    XML_StopParser(tree->parser, XML_FALSE);
}

static void refuse(builder *tree, const char *message)
{
    uint32_t at = event_start(tree);
    report_error(tree->log, (span){tree->file, at, at}, "%s", message);
    stop(tree);
}

static bool is_space(uint32_t code)
{
    return code <= ' ' || code == 0xa0 || code == 0x3000 || code == 0xfeff || code == 0x200b;
}

static const char *trim(arena *memory, const char *text, size_t size)
{
    size_t start = size, end = size;
    for (size_t at = 0, step; at < size; at += step) {
        uint32_t code;
        step = utf8_decode(text + at, size - at, &code);
        if (!is_space(code)) {
            start = start < at ? start : at;
            end = at + step;
        }
    }
    return start < end ? arena_copy(memory, text + start, end - start) : "";
}

static void end_text(builder *tree)
{
    const char *text = trim(tree->memory, buffer_text(&tree->text), tree->text.size);
    buffer_truncate(&tree->text, 0);
    if (!*text || !tree->depth)
        return;
    xml_node *node = tree->open[tree->depth - 1];
    const char *written = tree->file->text + tree->text_start;
    uint32_t start = tree->text_start + (uint32_t)strspn(written, " \t\r\n");
    span where = {tree->file, start, start + (uint32_t)strcspn(tree->file->text + start, "<\r\n")};
    while (where.end > start && (unsigned char)tree->file->text[where.end - 1] <= ' ')
        where.end--;
    if (!*node->text) {
        node->text = text;
        node->text_where = where;
    } else if (!node->stray_where.file) {
        node->stray_where = where;
    }
}

static void on_text(void *data, const XML_Char *text, int size)
{
    builder *tree = data;
    if (!tree->text.size)
        tree->text_start = event_start(tree);
    buffer_add_bytes(&tree->text, text, (size_t)size);
}

static void on_open(void *data, const XML_Char *name, const XML_Char **attributes)
{
    builder *tree = data;
    end_text(tree);
    if (tree->depth == XML_MAX_DEPTH) {
        refuse(tree, "XML nesting is over the limit of 64 levels");
        return;
    }
    uint32_t start = event_start(tree) + 1;
    if (!report_count(tree->log, TOTAL_ELEMENTS, 1, (span){tree->file, start, start})) {
        stop(tree);
        return;
    }
    xml_node *node = ARENA_NEW(tree->memory, xml_node);
    node->name = arena_copy(tree->memory, name, strlen(name));
    node->text = "";
    node->where = node->text_where = (span){tree->file, start, start + (uint32_t)strlen(name)};
    for (; *attributes; attributes++)
        VEC_PUSH(tree->memory, node->attributes,
                 trim(tree->memory, *attributes, strlen(*attributes)));
    xml_move_comments(tree->memory, &tree->pending, &node->above);
    if (tree->depth)
        VEC_PUSH(tree->memory, tree->open[tree->depth - 1]->children, node);
    else
        tree->root = node;
    tree->last = tree->open[tree->depth++] = node;
    tree->scanned = start;
}

static void on_close(void *data, const XML_Char *name)
{
    (void)name;
    builder *tree = data;
    if (tree->has_failed)
        return;
    end_text(tree);
    tree->last = tree->open[--tree->depth];
    tree->scanned = event_start(tree);
    xml_move_comments(tree->memory, &tree->pending, &tree->last->below);
}

static void on_comment(void *data, const XML_Char *blanks)
{
    builder *tree = data;
    end_text(tree);
    uint32_t start = event_start(tree);
    const char *inside = tree->file->text + start + strlen("<!--");
    buffer lines = {.memory = tree->memory};
    for (size_t i = 0; blanks[i]; i++) {
        if (inside[i] != '\r')
            buffer_add_char(&lines, (char)(inside[i] ? inside[i] : ' '));
        else if (inside[i + 1] != '\n')
            buffer_add_char(&lines, '\n');
    }
    const char *text = trim(tree->memory, buffer_text(&lines), lines.size);
    for (; tree->last && tree->scanned < start; tree->scanned++)
        if (tree->file->text[tree->scanned] == '\n' || tree->file->text[tree->scanned] == '\r')
            tree->last = NULL;
    text_list *list = tree->last ? &tree->last->beside : &tree->pending;
    if (*text)
        VEC_PUSH(tree->memory, *list, text);
}

static void on_entity(void *data, const XML_Char *name, int is_parameter, const XML_Char *value,
                      int size, const XML_Char *base, const XML_Char *system_id,
                      const XML_Char *public_id, const XML_Char *notation)
{
    (void)name, (void)is_parameter, (void)value, (void)size;
    (void)base, (void)system_id, (void)public_id, (void)notation;
    refuse(data, "XML entity declarations are refused: the engines do no entity expansion");
}

static void explain_failure(builder *tree)
{
    enum XML_Error code = XML_GetErrorCode(tree->parser);
    if (code == XML_ERROR_NO_MEMORY)
        arena_exhausted();
    uint32_t at = event_start(tree);
    span where = {tree->file, at, at};
    const xml_node *open = tree->depth ? tree->open[tree->depth - 1] : NULL;
    if (tree->root && !open) {
        report_warning(tree->log, where, "what follows the root element is ignored");
        return;
    }
    tree->has_failed = true;
    if (open && code == XML_ERROR_TAG_MISMATCH)
        report_error(tree->log, where, "broken XML: mismatched tag; <%s> of line %u is still open",
                     open->name, source_locate(tree->file, open->where.start).line);
    else if (open && code == XML_ERROR_NO_ELEMENTS)
        report_error(tree->log, open->where, "broken XML: the file ends before <%s> is closed",
                     open->name);
    else
        report_error(tree->log, where, "broken XML: %s", XML_ErrorString(code));
}

xml_node *xml_load(report *log, const char *path)
{
    const source *file = decode_file(log, path);
    if (!file)
        return NULL;
    builder tree = {
        .log = log,
        .memory = log->memory,
        .file = file,
        .xml = repair_xml(log, file),
        .parser = XML_ParserCreate("UTF-8"),
        .text.memory = log->memory,
    };
    if (!tree.parser)
        arena_exhausted();
    XML_SetUserData(tree.parser, &tree);
    XML_SetElementHandler(tree.parser, on_open, on_close);
    XML_SetCharacterDataHandler(tree.parser, on_text);
    XML_SetCommentHandler(tree.parser, on_comment);
    XML_SetEntityDeclHandler(tree.parser, on_entity);
    if (!XML_Parse(tree.parser, buffer_text(&tree.xml.text), (int)tree.xml.text.size, XML_TRUE) &&
        !tree.has_failed)
        explain_failure(&tree);
    XML_ParserFree(tree.parser);
    if (tree.has_failed || !tree.root)
        return NULL;
    xml_move_comments(tree.memory, &tree.pending, &tree.root->below);
    return tree.root;
}
