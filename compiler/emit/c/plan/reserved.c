/* The names that C, C++ and their usual libraries keep for themselves. Each list is words with a
 * space after every one. */
#include "emit/c/plan/spelling.h"

#include <string.h>

static const char keywords[] =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue contract_assert decltype default delete do double dynamic_cast else enum "
    "explicit export extern false float for friend goto if inline int long mutable namespace new "
    "noexcept not not_eq nullptr operator or or_eq private protected public register "
    "reinterpret_cast requires restrict return short signed sizeof static static_assert "
    "static_cast struct switch template this thread_local throw true try typedef typeid typename "
    "typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq ";

/* From ISO C, POSIX, glibc, compilers in their GNU modes, Windows and Qt. */
static const char macros[] =
    "assert complex errno imaginary math_errhandling noreturn offsetof stderr stdin stdout "
    "basename d_fileno environ h_addr h_errno msg_cbytes sa_handler sa_sigaction sched_priority "
    "st_atime st_ctime st_mtime "
    "i386 linux mc68000 mips pixel powerpc sparc sun unix vector "
    "cdecl far hyper interface max min near pascal s_addr s_host s_imp s_impno s_lh s_net small "
    "_asm _cdecl _fastcall _inline _stdcall emit foreach forever signals slots ";

static const char macro_families[] = "ifa_ ifc_ ifr_ s6_ si_ sigev_ ";

/* What else <windows.h> defines in lower case. Each of the first is followed by a number. */
static const char windows_numbered[] = "chx cmb ctl edt frm grp ico lst psh rad rct scr stc ";
static const char windows_macros[] =
    "abnormal_termination exception_code exception_info isascii iscsym iscsymf onexit_t toascii "
    "uuid_t uuid_vector_t ";

static const char library_prefixes[] =
    "ENT PTHREAD POSIX SCHED ATOMIC MEMORY_ORDER THRD MTX CND TSS FLT DBL LDBL FE FP LC SIG "
    "INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 INTMAX UINTMAX INTPTR UINTPTR "
    "INT_FAST8 INT_FAST16 INT_FAST32 INT_FAST64 INT_LEAST8 INT_LEAST16 INT_LEAST32 INT_LEAST64 ";

/* Those of the other names with an underscore that a schema could spell. */
static const char library_names[] =
    "aligned_alloc at_quick_exit call_once clock_t div_t double_t explicit_bzero fd_set float_t "
    "fpos_t id_t int_fast8_t int_fast16_t int_fast32_t int_fast64_t int_least8_t int_least16_t "
    "int_least32_t int_least64_t jmp_buf key_t ldiv_t locale_t max_align_t mode_t off_t once_flag "
    "pid_t ptrdiff_t quick_exit size_t ssize_t stack_t strerror_l strerror_r strtok_r time_t "
    "timer_t uint_fast8_t uint_fast16_t uint_fast32_t uint_fast64_t uint_least8_t uint_least16_t "
    "uint_least32_t uint_least64_t va_arg va_copy va_end va_list va_start wint_t "
    "BIG_ENDIAN BOOL_MAX BOOL_WIDTH BYTE_ORDER CHAR_BIT CHAR_MAX CHAR_MIN CHAR_WIDTH "
    "CLOCKS_PER_SEC CLOCK_MONOTONIC CLOCK_REALTIME DECIMAL_DIG EXIT_FAILURE EXIT_SUCCESS "
    "FILENAME_MAX FOPEN_MAX F_OK HOST_NAME_MAX HUGE_VAL HUGE_VALF HUGE_VALL INT_MAX INT_MIN "
    "INT_WIDTH LINE_MAX LITTLE_ENDIAN LLONG_MAX LLONG_MIN LOGIN_NAME_MAX LONG_BIT LONG_MAX "
    "LONG_MIN MATH_ERREXCEPT MATH_ERRNO MAX_INPUT MAX_PATH MB_CUR_MAX MB_LEN_MAX M_E M_LN10 M_LN2 "
    "M_LOG10E M_LOG2E M_PI M_PI_2 M_PI_4 M_SQRT1_2 M_SQRT2 NAME_MAX PATH_MAX PIPE_BUF "
    "PTRDIFF_MAX PTRDIFF_MIN RAND_MAX R_OK SCHAR_MAX SCHAR_MIN SEEK_CUR SEEK_END SEEK_SET "
    "SHRT_MAX SHRT_MIN SIZE_MAX SIZE_WIDTH SSIZE_MAX TIME_UTC TMP_MAX UCHAR_MAX UINT_MAX "
    "ULLONG_MAX ULONG_MAX USHRT_MAX WCHAR_MAX WCHAR_MIN WINT_MAX WINT_MIN WORD_BIT W_OK X_OK ";

static size_t word_size(const char *list)
{
    return strcspn(list, " ");
}

static const char *next_word(const char *list)
{
    return list + word_size(list) + 1;
}

void c_add_reserved_members(c_speller *speller)
{
    const char *const lists[] = {keywords, macros};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const char *word = lists[i]; *word; word = next_word(word))
            map_add_bytes(&speller->reserved, word, word_size(word), word);
}

static bool is_listed(const char *list, const char *name, size_t size)
{
    while (*list && (word_size(list) != size || strncmp(list, name, size) != 0))
        list = next_word(list);
    return *list;
}

bool c_is_windows_macro(const char *name)
{
    size_t size = strlen(name);
    if (size >= 4 && size <= 5 && strspn(name + 3, "0123456789") == size - 3)
        return is_listed(windows_numbered, name, 3);
    return size >= 6 && strchr("aeiotu", *name) && is_listed(windows_macros, name, size);
}

bool c_is_macro_family(const char *name)
{
    if ((*name != 'i' && *name != 's') || !strchr(name, '_'))
        return false;
    for (const char *word = macro_families; *word; word = next_word(word))
        if (strncmp(name, word, word_size(word)) == 0)
            return true;
    return false;
}

/* Whether `name` is the first `size` bytes of `prefix`, alone or before an underscore. */
static bool is_under(const char *name, const char *prefix, size_t size)
{
    return strncmp(name, prefix, size) == 0 && (name[size] == '\0' || name[size] == '_');
}

bool c_is_reserved_prefix(const char *upper_prefix)
{
    for (const char *word = library_prefixes; *word; word = next_word(word))
        if (is_under(upper_prefix, word, word_size(word)))
            return true;
    return false;
}

void c_add_library_names(c_names *names, const c_speller *speller)
{
    static const c_origin library = {.name = "a keyword or a name in the C library"};
    const char *const lists[] = {keywords, macros, library_names};
    size_t size = strlen(speller->prefix);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const char *word = lists[i]; *word; word = next_word(word))
            if (is_under(word, speller->prefix, size) ||
                is_under(word, speller->upper_prefix, size))
                c_names_add(names, word, word_size(word), &library);
}
