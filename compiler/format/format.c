/* Formats a file, then reads the result again to prove that it says the same. */
#include "format/format.h"

#include "syntax/parser.h"

bool format_source(const source *file, diagnostics *errors, buffer *result)
{
    size_t earlier_errors = errors->counts[DIAG_ERROR];
    const syntax_file *before = syntax_parse(file, errors);
    if (errors->counts[DIAG_ERROR] != earlier_errors || before->lost_anything)
        return false;
    format_lay_out(before, result);
    if (result->size > SOURCE_MAX_BYTES) {
        diag_error(errors, (span){file, 0, 0},
                   "formatted, this file would pass the limit of %zu MiB", SOURCE_MAX_BYTES >> 20);
        return false;
    }

    diagnostics faults;
    diag_init(&faults, errors->memory);
    const source *formatted =
        source_create(errors->memory, file->path, buffer_text(result), result->size);
    const syntax_file *after = syntax_parse(formatted, &faults);
    span difference =
        diag_failed(&faults) ? (span){file, 0, 0} : format_first_difference(before, after);
    if (difference.file)
        diag_help(diag_error(errors, difference, "formatting would change what this means"),
                  "put each comment on a line before its member, or after the member's comma");
    return !difference.file;
}
