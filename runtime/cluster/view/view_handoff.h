/* What one view leaves to the next. */
#ifndef ENT_VIEW_HANDOFF_H
#define ENT_VIEW_HANDOFF_H

#include "view_link.h"

void ent_view_handoff_write(ent_growing_writer *out, const ent_view_link *link);
/* Only the calls, which come last in it. */
void ent_view_handoff_add_calls(ent_growing_writer *out, const ent_view_link *link);
/* For a witness that has just resumed. `is_new` says that its client awaits the view's completion.
 */
void ent_view_handoff_read(ent_reader *in, ent_view_link *link, bool is_new);

#endif
