/* C11's atomic_bool, for compilers that lack it: MSVC has it only behind an experimental switch. */
#ifndef ENT_STORE_FLAG_H
#define ENT_STORE_FLAG_H

#ifndef __STDC_NO_ATOMICS__
#include <stdatomic.h>
#else
#ifdef _MSC_VER
#include <intrin.h>
#endif
typedef volatile char atomic_bool;
#define atomic_init(flag, value) ((void)(*(flag) = (value)))
#define atomic_store(flag, value) ((void)_InterlockedExchange8(flag, value))
#define atomic_exchange(flag, value) (_InterlockedExchange8(flag, value) != 0)
#define atomic_load(flag) (_InterlockedOr8(flag, 0) != 0)
#endif

#endif
