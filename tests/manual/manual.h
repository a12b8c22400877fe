/* What the manual's samples run in. Whatever they print goes to a file, for take_printed. */
#ifndef MANUAL_H
#define MANUAL_H

#include "check_main.h"
#include "skirmish.h"

#include <stdio.h>
#include <stdlib.h>

#define ck_assert_ok(call) ck_assert_str_eq(ent_status_text(call), ent_status_text(ENT_OK))

FILE *printed();
/* All that has been printed since the last call. */
const char *take_printed();

#undef stdout
#undef stderr
#undef printf
#define stdout printed()
#define stderr printed()
#define printf(...) fprintf(printed(), __VA_ARGS__)
#define puts(line) fprintf(printed(), "%s\n", line)

typedef struct connection {
    ent_witness *witness;
    ent_replica *replica;
} connection;

ent_world *start_world();
connection connect_owner(ent_entity *entity);
/* One tick, with the packets before and after it. */
void exchange(ent_world *world, connection link);

void add_core_tests(TCase *tests);
void add_module_tests(TCase *tests);
void add_recipe_tests(TCase *tests);

#endif
