/* Why an import was not found. */
#ifndef SEMA_IMPORTS_H
#define SEMA_IMPORTS_H

#include "sema/load.h"

/* `beside` is the importing file's directory. */
void report_missing_import(const load_request *request, const char *beside,
                           const syntax_value *name, diagnostics *errors);

#endif
