/* Repairs what the engines forgive: any declaration anywhere, anything in a comment, a bare `&`,
 * unquoted attributes and control characters. All else stays for expat to judge. */
#include "legacy/repair.h"

#include <string.h>

#define SPACES " \t\r\n"
#define CONTROLS "\1\2\3\4\5\6\7\b\v\f\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37"

typedef struct repairer {
    report *log;
    const source *file;
    const char *text; /* the file's, with control characters as spaces */
    size_t at;
    repaired out;
} repairer;

static bool looking_at(const repairer *scan, const char *word)
{
    return strncmp(scan->text + scan->at, word, strlen(word)) == 0;
}

static bool count_one(repairer *scan)
{
    span where = {scan->file, (uint32_t)scan->at, (uint32_t)scan->at};
    return report_count(scan->log, TOTAL_ELEMENTS, 1, where);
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
        VEC_PUSH(scan->out.text.memory, scan->out.inserted, scan->out.text.size);
        buffer_add_char(&scan->out.text, *chars);
    }
}

/* How many bytes come before `end`, or before the end of the file. */
static size_t distance_to(const repairer *scan, const char *end)
{
    const char *here = scan->text + scan->at, *found = here;
    while ((found = strchr(found, *end)) != nullptr && strncmp(found, end, strlen(end)) != 0)
        found++;
    return found ? (size_t)(found - here) : scan->file->size - scan->at;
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

static void keep_ampersand(repairer *scan)
{
    bool is_bare = !starts_reference(scan->text + scan->at);
    keep(scan, 1);
    if (is_bare && count_one(scan))
        insert(scan, "amp;");
}

/* Copies the text between tags, in which XML forbids "]]>". */
static void keep_text(repairer *scan)
{
    while (!scan->log->is_over_limit) {
        keep(scan, strcspn(scan->text + scan->at, "<&]"));
        if (scan->text[scan->at] == '&') {
            keep_ampersand(scan);
        } else if (scan->text[scan->at] != ']') {
            return;
        } else if (looking_at(scan, "]]>") && count_one(scan)) {
            keep(scan, 2);
            insert(scan, "&gt");
            buffer_add_char(&scan->out.text, ';');
            scan->at++;
        } else {
            keep(scan, 1);
        }
    }
}

/* Copies an attribute's value. `stops` has what ends it, and "&<". */
static void keep_value(repairer *scan, const char *stops)
{
    while (!scan->log->is_over_limit) {
        keep(scan, strcspn(scan->text + scan->at, stops));
        if (scan->text[scan->at] == '&')
            keep_ampersand(scan);
        else if (scan->text[scan->at] == '<')
            blank(scan, 1);
        else
            return;
    }
}

static void keep_attribute_value(repairer *scan)
{
    keep(scan, strspn(scan->text + scan->at, SPACES));
    char quote[] = {scan->text[scan->at], '\0'};
    if (quote[0] == '"' || quote[0] == '\'') {
        keep(scan, 1);
        keep_value(scan, quote[0] == '"' ? "\"&<" : "'&<");
        keep(scan, looking_at(scan, quote));
        insert(scan, " ");
        return;
    }
    insert(scan, "\"");
    keep_value(scan, SPACES "/>\"&<");
    insert(scan, "\"");
}

static void keep_tag(repairer *scan)
{
    keep(scan, 1);
    keep(scan, strcspn(scan->text + scan->at, "=<>"));
    while (looking_at(scan, "=") && count_one(scan)) {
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
    if (here[1] != '!' && here[1] != '?') {
        keep_tag(scan);
    } else if (looking_at(scan, "<!--")) {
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
    } else {
        span where = {scan->file, (uint32_t)scan->at, (uint32_t)scan->at + 2};
        report_warning(scan->log, where, "this is neither a comment nor a tag, and is ignored");
        blank_through_bracket(scan);
    }
}

static const char *without_controls(arena *memory, const source *file)
{
    size_t at = strcspn(file->text, CONTROLS);
    if (at == file->size)
        return file->text;
    char *text = arena_copy(memory, file->text, file->size);
    for (; at < file->size; at += strcspn(text + at, CONTROLS))
        text[at++] = ' ';
    return text;
}

repaired repair_xml(report *log, arena *memory, const source *file)
{
    const char *text = without_controls(memory, file);
    repairer scan = {.log = log, .file = file, .text = text, .out.text.memory = memory};
    buffer_reserve(&scan.out.text, file->size);
    for (keep_text(&scan); text[scan.at] && !log->is_over_limit; keep_text(&scan)) {
        if (text[scan.at + 1] == '/' || count_one(&scan))
            repair_markup(&scan);
    }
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
