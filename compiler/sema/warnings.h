/* Warnings: what a valid schema does that its author will probably regret. */
#ifndef SEMA_WARNINGS_H
#define SEMA_WARNINGS_H

#include "model/model.h"
#include "support/diagnostics.h"

typedef enum warning_id {
    WARNING_UNBOUNDED,
    WARNING_LARGE_CREATION,
    WARNING_UNUSED,
    WARNING_NEEDLESS_DETAIL,
    WARNING_ZERO_QUAT,
    WARNING_NEEDLESS_RULE,
    WARNING_IGNORED_KEY,
    WARNING_ZERO_KEY,
    WARNING_FAR_LEVEL,
    WARNING_MIXED_PLANES,
    WARNING_UNBOUNDED_ARGUMENT,
    WARNING_COUNT
} warning_id;

/* The zero value gives every warning, for packets of the default size. */
typedef struct warning_options {
    bool is_off[WARNING_COUNT];
    uint32_t packet_bytes;
    float radius; /* the largest that the game's witnesses have; zero if that is not known */
} warning_options;

/* "unbounded", by which users switch it off. */
const char *warning_name(warning_id id);

void warnings_report(const model *schema, const warning_options *options, diagnostics *errors);

#endif
