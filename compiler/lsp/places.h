/* Places as the protocol names them: URIs, lines from zero, and columns in UTF-16 units. */
#ifndef LSP_PLACES_H
#define LSP_PLACES_H

#include "support/json.h"
#include "support/source.h"

bool place_is_file(const char *uri);
/* The same however the URI is escaped, and for either case of a drive letter. A URI that is not a
 * file's, such as that of an unsaved buffer, stands for itself. */
const char *place_path_of(arena *memory, const char *uri);
const char *place_uri_of(arena *memory, const char *path);

/* A position past the end of its line, or of the file, means that end. */
uint32_t place_offset_of(const source *file, const cJSON *position);
void place_add_range(cJSON *parent, const char *key, span where);

#endif
