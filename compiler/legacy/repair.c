/* Repairs what the engines forgive: any declaration anywhere, anything in a comment, a bare `&`,
 * unquoted attributes and control characters. All else stays for expat to judge. */
#include "legacy/repair.h"

#include <string.h>

#define SPACES " \t\r\n"

typedef struct repairer {
    report *log;
    const source *file;
    const char *text; /* the file's, with control characters as spaces */
    size_t at;
    size_t element_count;
    repaired out;
} repairer;

static bool looking_at(const repairer *scan, const char *word)
{
    return strncmp(scan->text + scan->at, word, strlen(word)) == 0;
}

static void keep(repairer *scan, size_t size)
{
    buffer_add_bytes(&scan->out.text, scan->text + scan->at, size);
    scan->at += size;
}

static void blank(repairer *scan, size_t size)
{
    buffer_repeat(&scan->out.text, ' ', size);
    scan->at += size;
}

static void insert(repairer *scan, const char *chars)
{
    for (; *chars; chars++) {
        VEC_PUSH(scan->log->memory, scan->out.inserted, scan->out.text.size);
        buffer_add_char(&scan->out.text, *chars);
    }
}

/* How many bytes come before `end`, or before the end of the file. */
static size_t distance_to(const repairer *scan, const char *end)
{
    const char *here = scan->text + scan->at, *found = here;
    while (*found && strncmp(found, end, strlen(end)) != 0)
        found++;
    return (size_t)(found - here);
}

static bool starts_reference(const char *text)
{
    static const char *const names[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strncmp(text, names[i], strlen(names[i])) == 0)
            return true;
    if (text[1] != '#')
        return false;
    const char *digits = text + (text[2] == 'x' ? 3 : 2);
    size_t count = strspn(digits, text[2] == 'x' ? "0123456789abcdefABCDEF" : "0123456789");
    return count && digits[count] == ';';
}

/* Copies text or an attribute's value, up to one of `stops`. */
static void keep_text(repairer *scan, const char *stops)
{
    for (char c; (c = scan->text[scan->at]) != '\0' && !strchr(stops, c);) {
        bool is_bare = c == '&' && !starts_reference(scan->text + scan->at);
        if (c == '<') {
            blank(scan, 1);
        } else if (c == '>') {
            insert(scan, "&gt");
            buffer_add_char(&scan->out.text, ';');
            scan->at++;
        } else {
            keep(scan, 1);
        }
        if (is_bare)
            insert(scan, "amp;");
    }
}

static void keep_attribute_value(repairer *scan)
{
    keep(scan, strspn(scan->text + scan->at, SPACES));
    char quote[] = {scan->text[scan->at], '\0'};
    if (quote[0] == '"' || quote[0] == '\'') {
        keep(scan, 1);
        keep_text(scan, quote);
        keep(scan, looking_at(scan, quote));
        insert(scan, " ");
        return;
    }
    insert(scan, "\"");
    keep_text(scan, SPACES "/>\"");
    insert(scan, "\"");
}

static void keep_tag(repairer *scan)
{
    keep(scan, 1);
    scan->element_count += scan->text[scan->at] != '/';
    keep(scan, strcspn(scan->text + scan->at, "=<>"));
    while (looking_at(scan, "=")) {
        keep(scan, 1);
        keep_attribute_value(scan);
        keep(scan, strcspn(scan->text + scan->at, "=<>"));
    }
    keep(scan, looking_at(scan, ">"));
}

static void blank_through_bracket(repairer *scan)
{
    blank(scan, distance_to(scan, ">"));
    blank(scan, looking_at(scan, ">"));
}

static void repair_markup(repairer *scan)
{
    const char *here = scan->text + scan->at;
    if (looking_at(scan, "<!--")) {
        keep(scan, 4);
        blank(scan, distance_to(scan, "-->"));
        keep(scan, looking_at(scan, "-->") ? 3 : 0);
    } else if (looking_at(scan, "<![CDATA[")) {
        keep(scan, distance_to(scan, "]]>"));
        keep(scan, looking_at(scan, "]]>") ? 3 : 0);
    } else if (looking_at(scan, "<?")) {
        blank_through_bracket(scan);
    } else if (looking_at(scan, "<!DOCTYPE")) {
        keep(scan, strcspn(here, "[>"));
        if (looking_at(scan, "["))
            keep(scan, distance_to(scan, "]"));
        keep(scan, distance_to(scan, ">"));
        keep(scan, looking_at(scan, ">"));
    } else if (looking_at(scan, "<!")) {
        span where = {scan->file, (uint32_t)scan->at, (uint32_t)scan->at + 2};
        report_warning(scan->log, where, "this is neither a comment nor a tag, and is ignored");
        blank_through_bracket(scan);
    } else {
        keep_tag(scan);
    }
}

repaired repair_xml(report *log, const source *file)
{
    char *text = arena_copy(log->memory, file->text, file->size);
    for (size_t i = 0; i < file->size; i++)
        if ((unsigned char)text[i] < ' ' && !(text[i] && strchr(SPACES, text[i])))
            text[i] = ' ';
    repairer scan = {.log = log, .file = file, .text = text, .out.text.memory = log->memory};
    /* The parser refuses one element too many, so nothing after it is needed. */
    for (keep_text(&scan, "<"); text[scan.at] && scan.element_count <= MAX_TOTAL;
         keep_text(&scan, "<"))
        repair_markup(&scan);
    return scan.out;
}

uint32_t repair_original_offset(const repaired *xml, size_t offset)
{
    size_t low = 0, high = xml->inserted.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (xml->inserted.items[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)(offset - low);
}
