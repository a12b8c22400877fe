/* The source file's tables. */
#ifndef EMIT_C_TABLES_H
#define EMIT_C_TABLES_H

#include "emit/c/defaults.h"

/* A side's tables: those of its types and components, of each entity, and then its schema. */
typedef struct c_printer c_printer;
const c_printer *c_start_tables(c_defaults *work, const c_side *side);
void c_put_entity_tables(const c_printer *at, const c_owner *entity);
void c_end_tables(const c_printer *at);
/* The name of a type's table, once c_start_tables has written it. */
const char *c_table_name(const c_plan *plan, const c_side *side, const ent_type *type);

#endif
