/* What other languages and engines call the types and attributes of this one. */
#ifndef SEMA_FOREIGN_H
#define SEMA_FOREIGN_H

#include "support/diagnostics.h"

/* Each adds advice for an unknown name, and is false if it knows of none. Case and '_' do not
 * count. An attribute's name has its '@'. */
bool advise_on_foreign_type(diagnostic *entry, const char *name);
bool advise_on_foreign_attribute(diagnostic *entry, const char *name, bool is_on_method);

#endif
