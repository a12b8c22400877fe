/* Has the compiler check a function's arguments against its format. */
#ifndef ENT_PRINTF_H
#define ENT_PRINTF_H

#ifdef __GNUC__
#define ENT_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#else
#define ENT_PRINTF(format_at, first_at)
#endif

#endif
