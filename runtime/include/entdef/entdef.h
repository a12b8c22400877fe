/* entdef's runtime. It opens no socket, starts no thread, reads no clock and keeps no global.
 *
 * A file may define ENT_OMIT_CALLS, ENT_OMIT_CLIENT, ENT_OMIT_CONSTANTS, ENT_OMIT_INHERITED or
 * ENT_OMIT_WATCHERS before it includes a generated header, to leave that part of it out and compile
 * faster. */
#ifndef ENTDEF_H
#define ENTDEF_H

#include <entdef/base.h>
#include <entdef/call.h>
#include <entdef/capture.h>
#include <entdef/codec.h>
#include <entdef/edit.h>
#include <entdef/entity.h>
#include <entdef/lifecycle.h>
#include <entdef/packet.h>
#include <entdef/prefabs.h>
#include <entdef/replica.h>
#include <entdef/schema.h>
#include <entdef/search.h>
#include <entdef/witness.h>
#include <entdef/world.h>

#endif
