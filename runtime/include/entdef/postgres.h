/* PostgreSQL behind a store. Link libentdef-postgres. */
#ifndef ENTDEF_POSTGRES_H
#define ENTDEF_POSTGRES_H

#include <entdef/store.h>

ENT_BEGIN_DECLS

/* For ent_store_def.backend. `location` is a libpq connection string or URI, and no message
 * repeats its password. The database must exist, in UTF-8. The tables go in `postgres_schema`,
 * which must hold no others at the first opening.
 *
 * Worlds with different `process` numbers may share it. One whose number is zero has it alone.
 *
 * A call that needs the server fails with ENT_ERR_IO while it is out of reach, and the next one
 * connects again. If another store has taken this one's entities in between, calls fail with
 * ENT_ERR_STATE from then on, so this store writes nothing more. */
ENT_API const ent_store_backend *ent_store_postgres(void);

ENT_END_DECLS

#endif
