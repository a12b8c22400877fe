/* Reading and building JSON with cJSON, for code that cannot go on when memory runs out. */
#ifndef SUPPORT_JSON_H
#define SUPPORT_JSON_H

#include "support/arena.h"

#include <cJSON.h>
#include <stdint.h>

/* NULL if the text is not one JSON value, and then `end`, unless it is NULL, says where. */
cJSON *json_parse(const char *text, const char **end);

/* Each adds a member and returns it. `key` must outlive the object. In an array, it is NULL. */
cJSON *json_add(cJSON *parent, const char *key, cJSON *value);
cJSON *json_add_object(cJSON *parent, const char *key);
cJSON *json_add_array(cJSON *parent, const char *key);
cJSON *json_add_bool(cJSON *parent, const char *key, bool value);
cJSON *json_add_count(cJSON *parent, const char *key, uint64_t count);
/* NULL adds null. A byte that is not UTF-8 becomes U+FFFD. */
cJSON *json_add_text(cJSON *parent, const char *key, const char *text);

cJSON *json_new_object();
cJSON *json_new_array();

/* The text of `root`, on one line. Deletes `root`. */
const char *json_finish(arena *memory, cJSON *root);

#endif
