/* Turns XML as the engines' lenient readers take it into XML that expat takes. */
#ifndef LEGACY_REPAIR_H
#define LEGACY_REPAIR_H

#include "legacy/report.h"

/* The file with some bytes blanked and some inserted, and none removed. Comments are blank within:
 * read them from the original. */
typedef struct repaired {
    buffer text;
    VEC(size_t) inserted; /* the offset in `text` of each inserted byte, ascending */
} repaired;

/* Adds all that the tree will hold to TOTAL_ELEMENTS, so that a file which is past that limit is
 * refused before any of it is built. The result is then unfinished. */
repaired repair_xml(report *log, arena *memory, const source *file);

/* The offset in the original of an offset in `xml->text`. */
uint32_t repair_original_offset(const repaired *xml, size_t offset);

#endif
