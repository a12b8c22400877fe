/* From the bytes of an XML file, in whatever encoding it was saved, to UTF-8. */
#ifndef LEGACY_DECODE_H
#define LEGACY_DECODE_H

#include "legacy/report.h"

/* Reads a file as valid UTF-8, and keeps `path`. NULL if it reported an error. */
const source *decode_file(report *log, const char *path);

#endif
