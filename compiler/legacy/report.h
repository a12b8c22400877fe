/* What an import has to say. Equal messages are gathered into one that lists their places. */
#ifndef LEGACY_REPORT_H
#define LEGACY_REPORT_H

#include "support/diagnostics.h"

typedef struct report {
    arena *memory;
    bool skips_missing;
    bool has_errors;
    VEC(struct report_group *) groups;
    map by_message;
    map places;
} report;

void report_init(report *log, arena *memory, bool skips_missing);

void report_warning(report *log, span where, const char *format, ...) PRINTF_LIKE(3, 4);
void report_error(report *log, span where, const char *format, ...) PRINTF_LIKE(3, 4);

/* An error that --skip-missing turns into a warning. */
void report_missing(report *log, span where, const char *format, ...) PRINTF_LIKE(3, 4);

/* Hands over one diagnostic for each message; if there are errors, for those alone. */
void report_flush(const report *log, bool lists_all, diagnostics *out);

#endif
