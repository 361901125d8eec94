/* The compiler's own. This name tells GCC's not to look for a C library's. */
#define _LIBC_LIMITS_H_
#include_next <limits.h>
