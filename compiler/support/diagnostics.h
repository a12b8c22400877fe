/* Errors, warnings and notes, gathered as data and printed at the end of a run. */
#ifndef SUPPORT_DIAGNOSTICS_H
#define SUPPORT_DIAGNOSTICS_H

#include "support/buffer.h"
#include "support/map.h"
#include "support/source.h"

#include <stdio.h>

/* Of each severity, this many are kept; the rest are only counted. */
#define DIAG_MAX_KEPT 1000

typedef enum diag_severity {
    DIAG_ERROR,
    DIAG_WARNING,
    DIAG_NOTE,
    DIAG_SEVERITY_COUNT
} diag_severity;

/* A line under a diagnostic: advice, or a note that may point to another place. */
typedef struct diag_remark {
    bool is_help;
    span where;
    const char *message;
} diag_remark;

typedef struct diagnostic {
    arena *memory;
    diag_severity severity;
    span where;          /* or nowhere, for a fault of the run as a whole */
    const char *message; /* starts in lower case, and has no full stop */
    const char *name;    /* a warning's, by which it is switched off; or NULL */
    const char *fix;     /* text that should replace `where`; or NULL */
    VEC(diag_remark) remarks;
    size_t rank; /* of its file, by first mention */
    size_t sequence;
} diagnostic;

typedef struct diagnostics {
    arena *memory;
    VEC(diagnostic *) kept;
    size_t counts[DIAG_SEVERITY_COUNT];
    map seen;
    map files;
} diagnostics;

void diag_init(diagnostics *list, arena *memory);

/* Each returns the diagnostic, to add remarks to; or NULL if it repeats an earlier one (same place
 * and message) or too many are kept already. */
#define diag_error(list, ...) diag_report(list, DIAG_ERROR, __VA_ARGS__)
diagnostic *diag_report(diagnostics *list, diag_severity severity, span where, const char *format,
                        ...) ENT_PRINTF(4, 5);
diagnostic *diag_vreport(diagnostics *list, diag_severity severity, span where, const char *format,
                         va_list arguments) ENT_PRINTF(4, 0);

/* These do nothing when `entry` is NULL. */
#define diag_note(entry, ...) diag_add_remark(entry, false, __VA_ARGS__)
#define diag_help(entry, ...) diag_add_remark(entry, true, (span){}, __VA_ARGS__)
void diag_add_remark(diagnostic *entry, bool is_help, span where, const char *format, ...)
    ENT_PRINTF(4, 5);
/* Adds "did you mean" and sets the fix. Returns false, doing nothing, if `name` is NULL. */
bool diag_suggest(diagnostic *entry, const char *name);

bool diag_failed(const diagnostics *list);

void diag_make_warnings_errors(diagnostics *list);

/* Puts `kept` in reading order: by file, then by place. */
void diag_sort(diagnostics *list);

/* Sorts, then renders each as `file:line:column: error: message` with its line and a caret. */
void diag_render(diagnostics *list, buffer *text, bool colour);

/* Renders to `stream`, in colour if it is a terminal and NO_COLOR is not set. */
void diag_print(diagnostics *list, FILE *stream);

/* The same as one line of JSON. */
void diag_print_json(diagnostics *list, FILE *stream);

const char *diag_severity_name(diag_severity severity);

#endif
