/* What an import has to say. Equal messages are gathered into one that lists their places. */
#ifndef LEGACY_REPORT_H
#define LEGACY_REPORT_H

#include "support/diagnostics.h"

/* What is limited over the whole tree, since a few bytes of XML can stand for a great deal. */
typedef enum report_total {
    TOTAL_ELEMENTS, /* with attributes, comments, escaped characters and Python literals' values */
    TOTAL_MEMBERS,  /* of dicts, interfaces, components and entities, with those inherited */
    TOTAL_DEFAULT_BYTES, /* of arrays' and dicts' values, as the schema spells them */
    TOTAL_COUNT
} report_total;

typedef struct report {
    arena *memory;
    bool skips_missing;
    bool has_errors;
    bool is_over_limit; /* of a total, after which nothing more should be read */
    VEC(struct report_group *) groups;
    map by_message;
    map places;
    uint64_t totals[TOTAL_COUNT];
} report;

void report_init(report *log, arena *memory, bool skips_missing);

typedef enum report_kind {
    REPORT_WARNING,
    REPORT_ERROR,
    REPORT_MISSING /* an error that --skip-missing turns into a warning */
} report_kind;

void report_add(report *log, report_kind kind, span where, const char *format, ...)
    ENT_PRINTF(4, 5);
#define report_warning(log, ...) report_add(log, REPORT_WARNING, __VA_ARGS__)
#define report_error(log, ...) report_add(log, REPORT_ERROR, __VA_ARGS__)
#define report_missing(log, ...) report_add(log, REPORT_MISSING, __VA_ARGS__)

/* Adds to a total. False from when any passes its limit, which is an error. */
bool report_count(report *log, report_total total, uint64_t more, span where);

/* Hands over one diagnostic for each message; if there are errors, for those alone. */
void report_flush(const report *log, bool lists_all, diagnostics *out);

#endif
