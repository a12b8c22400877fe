/* What was sent, as plain text. */
#ifndef SKIRMISH_REPORT_H
#define SKIRMISH_REPORT_H

#include "server.h"

void report_heading(const struct server *server);
/* One line. The world must have counted its traffic from the start of the tick. */
void report_tick(const struct server *server);
void report_totals(const struct server *server);

#endif
