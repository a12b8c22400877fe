/* The frame of the source file. */
#ifndef EMIT_C_SOURCE_H
#define EMIT_C_SOURCE_H

#include "emit/c/defaults.h"

/* What comes before the tables, and what comes after them. */
void c_start_source(c_defaults *work);
void c_end_source(c_defaults *work);

#endif
