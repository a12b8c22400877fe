/* Cuts a source into tokens. Only spaces lie between them: comments and line breaks are tokens too.
 * It reports nothing; a token that is wrong says how. */
#ifndef SYNTAX_LEXER_H
#define SYNTAX_LEXER_H

#include "support/diagnostics.h"

#include "grammar.h" /* TOKEN_*, which lemon numbers */

#define TOKEN_END 0
#define SYNTAX_MAX_NAME_BYTES 255

/* A token with a fault has the kind that its writer most likely meant, or else TOKEN_INVALID. */
typedef enum token_fault {
    FAULT_NONE,
    FAULT_CHARACTER,
    FAULT_ENCODING,
    FAULT_LOOKALIKE,
    FAULT_CURLY_QUOTES,
    FAULT_OPEN_STRING,
    FAULT_FOREIGN_COMMENT,
    FAULT_FOREIGN_NAME,
    FAULT_LONG_NAME,
    FAULT_NUMBER,
    FAULT_SEMICOLON,
    FAULT_LONE_AT
} token_fault;

typedef struct token {
    int kind;
    token_fault fault;
    span where;
    const char *doc; /* the parser puts the `##` text before a token here */
} token;

/* The first token at or after `offset`, which is zero or the end of a token. */
void lexer_scan_into(token *next, const source *file, uint32_t offset);

/* The same as a value, which costs a stall in the processor when it is copied at once. */
static inline token lexer_scan(const source *file, uint32_t offset)
{
    token next;
    lexer_scan_into(&next, file, offset);
    return next;
}

/* Reports the token's fault, and returns the diagnostic or NULL. */
diagnostic *token_report(token wrong, diagnostics *errors);

/* "a name" or "','", for messages. */
const char *token_kind_name(int kind);

/* The kind of the ASCII punctuation that a character looks like, or TOKEN_INVALID. */
int token_lookalike(uint32_t code);

/* What a string token holds. Reports bad escapes and bytes, and leaves them out. */
const char *token_string(token string, size_t *size, diagnostics *errors);

#endif
