/* The formatter: one style, every comment kept, and never a change of meaning. */
#ifndef FORMAT_FORMAT_H
#define FORMAT_FORMAT_H

#include "support/diagnostics.h"
#include "syntax/tree.h"

/* Puts the formatted text of `file` in `result`, with the line ending that the file has first.
 * Returns false, having reported why, if the file has a syntax error or the result would not mean
 * the same. Names are not resolved, so a file needs none of its imports. */
bool format_source(const source *file, diagnostics *errors, buffer *result);

/* The two steps of it. The trees must be of files with no syntax error. */
void format_lay_out(const syntax_file *tree, buffer *result);
/* Where `before` first differs from `after` in its tree, documentation or comments; or nowhere. */
span format_first_difference(const syntax_file *before, const syntax_file *after);

/* A comment without the spaces at its end. */
span format_trim_comment(span comment);

#endif
