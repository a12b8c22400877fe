/* The importer's entry: from a KBEngine or BigWorld tree to the text of a schema. */
#ifndef LEGACY_IMPORT_H
#define LEGACY_IMPORT_H

#include "support/diagnostics.h"

typedef enum legacy_dialect {
    LEGACY_DETECT,
    LEGACY_KBENGINE,
    LEGACY_BIGWORLD
} legacy_dialect;

typedef struct legacy_request {
    const char *directory;
    const char *output_path; /* its stem is the prefix under which C names are checked */
    legacy_dialect dialect;
    bool skips_missing;
    bool lists_all_places;
} legacy_request;

/* Each definition counts once, however many entities hold it. */
typedef struct legacy_counts {
    size_t entities;
    size_t properties;
    size_t methods;
} legacy_counts;

typedef struct legacy_result {
    const char *text; /* NULL if an error was reported */
    size_t size;
    legacy_dialect dialect;
    const char *evidence; /* what the dialect was told by; NULL if it was given, or by nothing */
    legacy_counts read, written;
} legacy_result;

/* Writes no file. The text has passed every check of `entdef check`, and lives in
 * `errors->memory`. */
legacy_result legacy_import(const legacy_request *request, diagnostics *errors);

/* "KBEngine" or "BigWorld". */
const char *legacy_dialect_name(legacy_dialect dialect);

#endif
