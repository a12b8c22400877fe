# The lexer and the grammar are generated at build time.
grammar = custom_target(
  'grammar',
  input: 'grammar.y',
  output: ['grammar.c', 'grammar.h'],
  command: [find_program('lemon', native: true), '-q', '-d@OUTDIR@', '@INPUT@'],
)
lexer = custom_target(
  'lexer',
  input: 'lexer.re',
  output: 'lexer.c',
  command: [
    find_program('re2c', native: true),
    ['-W', '-8', '--input-encoding', 'utf8', '--encoding-policy', 'fail', '--no-generation-date'],
    ['-o', '@OUTPUT@', '@INPUT@'],
  ],
)
token_header = grammar[1]
compiler_include += include_directories('.')

# The grammar is a library of its own, because lemon's engine does not pass the project's warnings.
# NDEBUG drops its tracing and its checks of its own tables, which are half of its time.
grammar_args = [
  '-DNDEBUG',
  '-Wno-unused-parameter',
  '-Wno-unused-variable',
  '-Wno-type-limits',
  '-Wno-conversion',
  '-Wno-sign-conversion',
]

front_end_sources += [lexer, token_header]
front_end_sources += files('bounds.c', 'builder.c', 'cell.c', 'habits.c', 'mistakes.c', 'parser.c', 'recovery.c', 'token.c')
