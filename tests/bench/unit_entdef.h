/* Between the plain entity and entdef's, through the generated accessors. */
#ifndef BENCH_UNIT_ENTDEF_H
#define BENCH_UNIT_ENTDEF_H

#include "unit.h"
#include "units.h"

/* Ends the program unless the status is ENT_OK. */
void require_ok(ent_status status, const char *action);

ent_world *unit_world_create(ent_world_def def);
/* A new entity with those values. */
units_unit *unit_spawn(ent_world *world, const unit *values);
void unit_set(units_unit *self, const unit_write *write);
void unit_set_pose(units_unit *self, unit_pose pose);

unit unit_of_server(const units_unit *self);
unit unit_of_client(const units_client_unit *self);

#endif
