/* A flat profile: 300 different functions of about 90 instructions, each called 5,000 times. */
#include "rt.h"

static u32 table[256];

#define STEP(n, i)                                                                                 \
    a += table[(b >> (n + i) % 13) & 255] ^ (n * 31 + i);                                          \
    if (a & 3 << (n * i) % 11)                                                                     \
        b = mix(b, a);                                                                             \
    else                                                                                           \
        table[(n * 7 + i) % 256] = b - a;
#define DEFINE(n)                                                                                  \
    static NOINLINE u32 function##n(u32 a, u32 b)                                                  \
    {                                                                                              \
        STEP(n, 1) STEP(n, 2) STEP(n, 3) STEP(n, 4) STEP(n, 5) return a ^ b;                       \
    }
#define CALL(n) sum = function##n(sum, r);
#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define FIFTY(f, n, a, b, c, d, e) TEN(f, n##a) TEN(f, n##b) TEN(f, n##c) TEN(f, n##d) TEN(f, n##e)
#define HUNDRED(f, n) FIFTY(f, n, 0, 1, 2, 3, 4) FIFTY(f, n, 5, 6, 7, 8, 9)
#define ALL(f) HUNDRED(f, 1) HUNDRED(f, 2) HUNDRED(f, 3)

ALL(DEFINE)

static u32 bench(void)
{
    u32 sum = 1;
    for (u32 r = 0; r < 5000; r++) {
        ALL(CALL)
    }
    return sum;
}
