/* The compiler's own, without the C library's that it would look for. */
#ifdef __clang__
#include_next <stdint.h>
#else
#include <stdint-gcc.h>
#endif
