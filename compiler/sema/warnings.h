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
    WARNING_COUNT
} warning_id;

/* The zero value gives every warning, for packets of the default size. */
typedef struct warning_options {
    bool is_off[WARNING_COUNT];
    uint32_t packet_bytes;
} warning_options;

/* "unbounded", by which users switch it off. */
const char *warning_name(warning_id id);

void warnings_report(const model *schema, const warning_options *options, diagnostics *errors);

#endif
