/* Checks of what the runtime promises itself. They are on where ENT_ASSERTS is defined, as it is in
 * every build with a sanitizer, and cost nothing elsewhere. */
#ifndef ENT_INVARIANT_H
#define ENT_INVARIANT_H

#ifdef ENT_ASSERTS
#include <assert.h>
#define ENT_ASSERT(condition) assert(condition)
#else
#define ENT_ASSERT(condition) ((void)(0 && (condition)))
#endif

#endif
