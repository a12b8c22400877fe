/* The language server: the Language Server Protocol on standard input and `out`. */
#ifndef LSP_SERVER_H
#define LSP_SERVER_H

#include "lsp/workspace.h"

/* Serves until the client says to exit or goes away. True if it asked for a shutdown first.
 * Bytes that are not the protocol's are reported in `errors`, and end the session. */
bool lsp_serve(const lsp_settings *settings, FILE *out, diagnostics *errors);

#endif
