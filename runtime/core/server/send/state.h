/* One tick's state for one client. */
#ifndef ENT_STATE_H
#define ENT_STATE_H

#include "priority.h"

/* The view has been reviewed. Returns how many entries are left behind. */
uint32_t ent_send_state(ent_sender *sender, ent_priority *priority);

#endif
