/* How a world's calls reach its witnesses, and theirs reach the world. */
#ifndef ENT_CALL_TRANSPORT_H
#define ENT_CALL_TRANSPORT_H

#include "sync.h"

void ent_call_transport_attach(ent_sync *sync);

#endif
