/* Builds the XML tree with expat. Every place is an offset in the decoded file, not in its repair.
 * Nothing that a DTD declares is ever expanded. Handlers may still be called after a stop. */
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
    buffer text, condensed;
    bool is_in_cdata, follows_space;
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

static void refuse(builder *tree, const char *message)
{
    if (tree->has_failed)
        return;
    uint32_t at = event_start(tree);
    report_error(tree->log, (span){tree->file, at, at}, "%s", message);
    tree->has_failed = true;
    XML_StopParser(tree->parser, XML_FALSE);
}

static bool is_space(uint32_t code)
{
    return code <= ' ' || code == 0xa0 || code == 0x3000 || code == 0xfeff || code == 0x200b;
}

static size_t leading_space(const char *text, size_t size)
{
    size_t at = 0;
    while (at < size) {
        uint32_t code = (unsigned char)text[at];
        size_t step = code < 0x80 ? 1 : ent_utf8_decode(text + at, size - at, &code);
        if (!is_space(code))
            break;
        at += step;
    }
    return at;
}

/* Moves `*text` past its leading space, and returns its size without the trailing. */
static size_t trim(const char **text, size_t size)
{
    size_t start = leading_space(*text, size);
    *text += start;
    for (size -= start; size;) {
        size_t last = size - 1;
        while (last && ((unsigned char)(*text)[last] & 0xc0) == 0x80)
            last--;
        if (!leading_space(*text + last, size - last))
            break;
        size = last;
    }
    return size;
}

static const char *trimmed(arena *memory, const char *text, size_t size)
{
    size = trim(&text, size);
    return size ? arena_copy(memory, text, size) : "";
}

/* Each line ends in LF, and a NUL is a space. */
static const char *comment_text(arena *memory, const char *inside, size_t size)
{
    size = trim(&inside, size);
    char *text = arena_text(memory, size), *out = text;
    for (size_t i = 0; i < size; i++) {
        if (inside[i] != '\r')
            *out++ = (char)(inside[i] ? inside[i] : ' ');
        else if (inside[i + 1] != '\n')
            *out++ = '\n';
    }
    return text;
}

static void end_text(builder *tree)
{
    const char *text = trimmed(tree->memory, buffer_text(&tree->text), tree->text.size);
    const char *condensed = buffer_text(&tree->condensed);
    size_t size = trim(&condensed, tree->condensed.size);
    bool is_same = size == strlen(text) && memcmp(condensed, text, size) == 0;
    condensed = is_same ? nullptr : arena_copy(tree->memory, condensed, size);
    buffer_truncate(&tree->text, 0);
    buffer_truncate(&tree->condensed, 0);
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
        node->condensed = condensed;
        node->text_where = where;
    } else if (!node->stray_where.file) {
        node->stray_where = where;
    }
}

static void condense(builder *tree, const char *text, size_t size)
{
    char written = tree->xml.text.bytes[XML_GetCurrentByteIndex(tree->parser)];
    bool is_kept = tree->is_in_cdata || written == '&';
    for (size_t i = 0; i < size; i++) {
        bool is_blank = !is_kept && strchr(" \t\r\n", text[i]);
        if (!is_blank || !tree->follows_space)
            buffer_add_char(&tree->condensed, (char)(is_blank ? ' ' : text[i]));
        tree->follows_space = is_blank;
    }
}

static void XMLCALL on_cdata_edge(void *data)
{
    builder *tree = data;
    tree->is_in_cdata = !tree->is_in_cdata;
}

static void XMLCALL on_text(void *data, const XML_Char *text, int size)
{
    builder *tree = data;
    if (!tree->text.size && leading_space(text, (size_t)size) == (size_t)size)
        return;
    if (!tree->text.size)
        tree->text_start = event_start(tree);
    buffer_add_bytes(&tree->text, text, (size_t)size);
    condense(tree, text, (size_t)size);
}

static void XMLCALL on_open(void *data, const XML_Char *name, const XML_Char **attributes)
{
    builder *tree = data;
    end_text(tree);
    if (tree->depth == XML_MAX_DEPTH) {
        refuse(tree, "XML nesting is over the limit of 64 levels");
        return;
    }
    uint32_t start = event_start(tree) + 1;
    xml_node *node = ARENA_NEW(tree->memory, xml_node);
    node->name = arena_copy(tree->memory, name, strlen(name));
    node->text = "";
    node->where = node->text_where = (span){tree->file, start, start + (uint32_t)strlen(name)};
    for (; *attributes; attributes++)
        VEC_PUSH(tree->memory, node->attributes,
                 trimmed(tree->memory, *attributes, strlen(*attributes)));
    xml_move_comments(tree->memory, &tree->pending, &node->above);
    if (tree->depth)
        VEC_PUSH(tree->memory, tree->open[tree->depth - 1]->children, node);
    else
        tree->root = node;
    tree->last = tree->open[tree->depth++] = node;
    tree->scanned = start;
}

static void XMLCALL on_close(void *data, const XML_Char *name)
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

static void XMLCALL on_comment(void *data, const XML_Char *blanks)
{
    builder *tree = data;
    end_text(tree);
    uint32_t start = event_start(tree);
    const char *text =
        comment_text(tree->memory, tree->file->text + start + strlen("<!--"), strlen(blanks));
    for (; tree->last && tree->scanned < start; tree->scanned++)
        if (tree->file->text[tree->scanned] == '\n' || tree->file->text[tree->scanned] == '\r')
            tree->last = nullptr;
    text_list *list = tree->last ? &tree->last->beside : &tree->pending;
    if (*text)
        VEC_PUSH(tree->memory, *list, text);
}

static void XMLCALL on_entity(void *data, const XML_Char *name, int is_parameter,
                              const XML_Char *value, int size, const XML_Char *base,
                              const XML_Char *system_id, const XML_Char *public_id,
                              const XML_Char *notation)
{
    (void)name, (void)is_parameter, (void)value, (void)size;
    (void)base, (void)system_id, (void)public_id, (void)notation;
    refuse(data, "XML entity declarations are refused: the engines do no entity expansion");
}

/* Each element of that name would get a copy of every default. */
static void XMLCALL on_attribute_list(void *data, const XML_Char *element, const XML_Char *name,
                                      const XML_Char *type, const XML_Char *initial,
                                      int is_required)
{
    (void)element, (void)name, (void)type, (void)initial, (void)is_required;
    refuse(data, "XML attribute declarations are refused: the engines apply no DTD");
}

static void explain_failure(builder *tree)
{
    enum XML_Error code = XML_GetErrorCode(tree->parser);
    if (code == XML_ERROR_NO_MEMORY)
        arena_exhausted();
    uint32_t at = event_start(tree);
    span where = {tree->file, at, at};
    const xml_node *open = tree->depth ? tree->open[tree->depth - 1] : nullptr;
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

static xml_node *build(report *log, const source *file, repaired xml)
{
    builder tree = {
        .log = log,
        .memory = log->memory,
        .file = file,
        .xml = xml,
        .parser = XML_ParserCreate("UTF-8"),
        .text.memory = xml.text.memory,
        .condensed.memory = xml.text.memory,
    };
    if (!tree.parser)
        arena_exhausted();
    XML_SetUserData(tree.parser, &tree);
    XML_SetElementHandler(tree.parser, on_open, on_close);
    XML_SetCharacterDataHandler(tree.parser, on_text);
    XML_SetCdataSectionHandler(tree.parser, on_cdata_edge, on_cdata_edge);
    XML_SetCommentHandler(tree.parser, on_comment);
    XML_SetEntityDeclHandler(tree.parser, on_entity);
    XML_SetAttlistDeclHandler(tree.parser, on_attribute_list);
    if (!XML_Parse(tree.parser, buffer_text(&tree.xml.text), (int)tree.xml.text.size, XML_TRUE) &&
        !tree.has_failed)
        explain_failure(&tree);
    XML_ParserFree(tree.parser);
    if (tree.has_failed || !tree.root)
        return nullptr;
    xml_move_comments(tree.memory, &tree.pending, &tree.root->below);
    return tree.root;
}

xml_node *xml_load(report *log, const char *path)
{
    const source *file = log->is_over_limit ? nullptr : decode_file(log, path);
    if (!file)
        return nullptr;
    arena scratch = {};
    repaired xml = repair_xml(log, &scratch, file);
    xml_node *root = log->is_over_limit ? nullptr : build(log, file, xml);
    arena_fini(&scratch);
    return root;
}
