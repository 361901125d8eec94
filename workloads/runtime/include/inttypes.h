#pragma once
#include <stdint.h>

#if defined __riscv && !defined __clang__
#define __PRI32 "l"
#else
#define __PRI32
#endif

#define PRId8 "d"
#define PRId16 "d"
#define PRId32 __PRI32 "d"
#define PRId64 "lld"

#define PRIi8 "i"
#define PRIi16 "i"
#define PRIi32 __PRI32 "i"
#define PRIi64 "lli"

#define PRIu8 "u"
#define PRIu16 "u"
#define PRIu32 __PRI32 "u"
#define PRIu64 "llu"

#define PRIx8 "x"
#define PRIx16 "x"
#define PRIx32 __PRI32 "x"
#define PRIx64 "llx"

#define PRIX8 "X"
#define PRIX16 "X"
#define PRIX32 __PRI32 "X"
#define PRIX64 "llX"
