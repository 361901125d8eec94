/* What GCC calls for operations that MIPS I lacks. Its own libgcc is built for MIPS32 and Linux. */

static uint64_t divide(uint64_t dividend, uint64_t divisor, uint64_t *remainder) {
    uint64_t quotient = 0, bit = 1;
    if (divisor == 0) __builtin_trap();
    while (divisor < dividend && !(divisor >> 63)) divisor <<= 1, bit <<= 1;
    for (; bit; divisor >>= 1, bit >>= 1)
        if (dividend >= divisor) dividend -= divisor, quotient |= bit;
    *remainder = dividend;
    return quotient;
}

static uint64_t negated_if(int condition, uint64_t x) { return condition ? -x : x; }

WEAK uint64_t __udivdi3(uint64_t a, uint64_t b) { return divide(a, b, &a); }
WEAK uint64_t __umoddi3(uint64_t a, uint64_t b) { return divide(a, b, &a), a; }

WEAK int64_t __divdi3(int64_t a, int64_t b) {
    return negated_if((a ^ b) < 0, __udivdi3(negated_if(a < 0, a), negated_if(b < 0, b)));
}

WEAK int64_t __moddi3(int64_t a, int64_t b) {
    return negated_if(a < 0, __umoddi3(negated_if(a < 0, a), negated_if(b < 0, b)));
}

/* In halves, or each would be compiled into a call to itself. */
WEAK uint64_t __ashldi3(uint64_t x, int bits) {
    uint32_t high = x >> 32, low = x;
    if (bits >= 32) return (uint64_t)(low << (bits - 32)) << 32;
    return (uint64_t)(high << bits | low >> 1 >> (31 - bits)) << 32 | low << bits;
}

WEAK uint64_t __lshrdi3(uint64_t x, int bits) {
    uint32_t high = x >> 32, low = x;
    if (bits >= 32) return high >> (bits - 32);
    return (uint64_t)(high >> bits) << 32 | (low >> bits | high << 1 << (31 - bits));
}

WEAK int64_t __ashrdi3(int64_t x, int bits) {
    return x < 0 ? ~__lshrdi3(~x, bits) : __lshrdi3(x, bits);
}

WEAK int __popcountsi2(uint32_t x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    return ((x + (x >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

WEAK int __clzsi2(uint32_t x) {
    for (int bits = 1; bits < 32; bits *= 2) x |= x >> bits;
    return __popcountsi2(~x);
}

WEAK int __ctzsi2(uint32_t x) { return __popcountsi2(~x & (x - 1)); }
WEAK int __paritysi2(uint32_t x) { return __popcountsi2(x) & 1; }
WEAK int __popcountdi2(uint64_t x) { return __popcountsi2(x >> 32) + __popcountsi2(x); }
WEAK int __clzdi2(uint64_t x) { return x >> 32 ? __clzsi2(x >> 32) : 32 + __clzsi2(x); }
WEAK int __ctzdi2(uint64_t x) { return (uint32_t)x ? __ctzsi2(x) : 32 + __ctzsi2(x >> 32); }

WEAK uint32_t __bswapsi2(uint32_t x) {
    return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
}

WEAK uint64_t __bswapdi2(uint64_t x) { return (uint64_t)__bswapsi2(x) << 32 | __bswapsi2(x >> 32); }
