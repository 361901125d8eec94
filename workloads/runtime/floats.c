/* IEEE 754 arithmetic in software, rounded to nearest. MIPS's own libgcc expects an FPU. */

/* A finite number that is not zero has the top bit of its significand set, and is
 * significand * 2^exponent. The lowest bit also says that something below it was lost. */
struct real {
    enum { FINITE, INFINITE, NOT_A_NUMBER } kind;
    int is_negative, exponent;
    uint64_t significand;
};

static struct real number(int is_negative, int exponent, uint64_t significand) {
    int shift = significand ? __clzdi2(significand) : 0;
    return (struct real){FINITE, is_negative, exponent - shift, significand << shift};
}

static uint64_t shift_sticky(uint64_t x, int bits) {
    return bits == 0 ? x : bits > 63 ? x != 0 : x >> bits | (x << (64 - bits) != 0);
}

/* A format has `places` bits of fraction, and `range` bits of exponent. */
static struct real unpack(uint64_t bits, int places, int range) {
    int top = (1 << range) - 1, exponent = bits >> places & top, sign = bits >> (places + range);
    uint64_t one = 1ull << places, fraction = bits & (one - 1);
    if (exponent == top) return (struct real){fraction ? NOT_A_NUMBER : INFINITE, sign, 0, 1};
    if (exponent == 0) return number(sign, 1 - top / 2 - places, fraction);
    return number(sign, exponent - top / 2 - places, one | fraction);
}

static uint64_t pack(struct real x, int places, int range) {
    int top = (1 << range) - 1, exponent = x.exponent + 63 + top / 2;
    uint64_t sign = (uint64_t)x.is_negative << (places + range), infinity = (uint64_t)top << places;
    if (x.kind == NOT_A_NUMBER) return infinity | 1ull << (places - 1);
    if (x.significand == 0) return sign;
    if (x.kind == INFINITE || exponent >= top) return sign | infinity;
    /* Two bits are kept for rounding, whose carry may run on into the exponent. */
    uint64_t kept = shift_sticky(x.significand, 61 - places + (exponent < 1 ? 1 - exponent : 0));
    uint64_t rounded = (kept + 1 + (kept >> 2 & 1)) >> 2;
    return sign | (((uint64_t)(exponent < 1 ? 0 : exponent - 1) << places) + rounded);
}

static const struct real not_a_number = {NOT_A_NUMBER};

static struct real sum(struct real a, struct real b) {
    if (a.kind && b.kind && a.is_negative != b.is_negative) return not_a_number;
    if (a.kind || b.kind) return a.kind > b.kind ? a : b;
    if (!a.significand && !b.significand) return number(a.is_negative & b.is_negative, 0, 0);
    if (!a.significand || !b.significand) return a.significand ? a : b;
    if (a.exponent < b.exponent || (a.exponent == b.exponent && a.significand < b.significand))
        return sum(b, a);
    uint64_t large = a.significand >> 1, small = shift_sticky(b.significand, a.exponent - b.exponent + 1);
    uint64_t total = a.is_negative == b.is_negative ? large + small : large - small;
    return number(a.is_negative && total, a.exponent + 1, total);
}

static struct real difference(struct real a, struct real b) {
    b.is_negative ^= 1;
    return sum(a, b);
}

static struct real product(struct real a, struct real b) {
    int sign = a.is_negative ^ b.is_negative;
    if (a.kind == NOT_A_NUMBER || b.kind == NOT_A_NUMBER) return not_a_number;
    if (a.kind || b.kind)
        return a.significand && b.significand ? (struct real){INFINITE, sign, 0, 1} : not_a_number;
    uint32_t a1 = a.significand >> 32, a0 = a.significand, b1 = b.significand >> 32, b0 = b.significand;
    uint64_t low = (uint64_t)a0 * b0, first = (uint64_t)a1 * b0 + (low >> 32);
    uint64_t second = (uint64_t)a0 * b1 + (uint32_t)first;
    uint64_t high = (uint64_t)a1 * b1 + (first >> 32) + (second >> 32);
    return number(sign, a.exponent + b.exponent + 64, high | ((uint32_t)(second | low) != 0));
}

static struct real quotient(struct real a, struct real b) {
    int sign = a.is_negative ^ b.is_negative;
    if (a.kind + b.kind > INFINITE || !(a.significand | b.significand)) return not_a_number;
    if (a.kind || !b.significand) return (struct real){INFINITE, sign, 0, 1};
    if (b.kind) return number(sign, 0, 0);
    uint64_t rest = a.significand >> 1, divisor = b.significand >> 1, digits = 0;
    for (int i = 0; i < 58; i++, rest <<= 1) {
        digits <<= 1;
        if (rest >= divisor) rest -= divisor, digits |= 1;
    }
    return number(sign, a.exponent - b.exponent - 57, digits | (rest != 0));
}

/* -1, 0 or 1, or else `unordered`. */
static int order(struct real a, struct real b, int unordered) {
    if (a.kind == NOT_A_NUMBER || b.kind == NOT_A_NUMBER) return unordered;
    struct real gap = difference(a, b);
    return gap.significand == 0 ? 0 : gap.is_negative ? -1 : 1;
}

static uint64_t truncated(struct real x) {
    uint64_t whole = x.exponent < -63 || x.exponent > 0 ? 0 : x.significand >> -x.exponent;
    return negated_if(x.is_negative, whole);
}

/* The routines of one format, which GCC calls `mode`. Numbers pass in integer registers. */
#define ROUTINES(mode, bits, places, range) \
    static struct real from_##mode(bits x) { return unpack(x, places, range); } \
    static bits to_##mode(struct real x) { return pack(x, places, range); } \
    ARITHMETIC(mode, bits, add, sum) ARITHMETIC(mode, bits, sub, difference) \
    ARITHMETIC(mode, bits, mul, product) ARITHMETIC(mode, bits, div, quotient) \
    COMPARISON(mode, bits, eq, 1) COMPARISON(mode, bits, ne, 1) COMPARISON(mode, bits, lt, 1) \
    COMPARISON(mode, bits, le, 1) COMPARISON(mode, bits, gt, -1) COMPARISON(mode, bits, ge, -1) \
    WEAK int __unord##mode##2(bits a, bits b) { return order(from_##mode(a), from_##mode(b), 2) == 2; } \
    CONVERSIONS(mode, bits, si, int32_t) CONVERSIONS(mode, bits, di, int64_t)
#define ARITHMETIC(mode, bits, name, operation) WEAK bits __##name##mode##3(bits a, bits b) { \
    return to_##mode(operation(from_##mode(a), from_##mode(b))); }
#define COMPARISON(mode, bits, name, unordered) WEAK int __##name##mode##2(bits a, bits b) { \
    return order(from_##mode(a), from_##mode(b), unordered); }
#define CONVERSIONS(mode, bits, size, type) \
    WEAK type __fix##mode##size(bits x) { return truncated(from_##mode(x)); } \
    WEAK u##type __fixuns##mode##size(bits x) { return truncated(from_##mode(x)); } \
    WEAK bits __float##size##mode(type x) { return to_##mode(number(x < 0, 0, negated_if(x < 0, x))); } \
    WEAK bits __floatun##size##mode(u##type x) { return to_##mode(number(0, 0, x)); }

ROUTINES(sf, uint32_t, 23, 8)
ROUTINES(df, uint64_t, 52, 11)

WEAK uint64_t __extendsfdf2(uint32_t x) { return to_df(from_sf(x)); }
WEAK uint32_t __truncdfsf2(uint64_t x) { return to_sf(from_df(x)); }
