/* One 64-bit word of the state as two registers, in the form that the variant permutes fastest:
 *
 *   regfile   in v1.2, the bytes in memory order, since the instruction can reverse them itself
 *   zbkb      the odd bits and the even bits, so that a rotation is two `rori`
 *   others    the high half and the low half */
#ifndef LANE_H
#define LANE_H

#include "ascon.h"
#include "words.h"

typedef struct {
    uint32_t high, low;
} lane_t;

/* Eight bytes as two `lw` give them. */
typedef struct {
    uint32_t first, second;
} words_t;

/* The high half and the low half of the word that eight bytes stand for, and back. */
#ifdef SP_800_232
INLINE lane_t to_halves(words_t w) { return (lane_t){w.second, w.first}; }
INLINE words_t from_halves(lane_t x) { return (words_t){x.low, x.high}; }
INLINE words_t constant_words(uint64_t x) { return (words_t){x, x >> 32}; }
#else
INLINE lane_t to_halves(words_t w) { return (lane_t){reverse_bytes(w.first), reverse_bytes(w.second)}; }
INLINE words_t from_halves(lane_t x) { return (words_t){reverse_bytes(x.high), reverse_bytes(x.low)}; }
INLINE words_t constant_words(uint64_t x) { return (words_t){__builtin_bswap32(x >> 32), __builtin_bswap32(x)}; }
#endif

#if defined(VARIANT_regfile) && !defined(SP_800_232)
#define LANES_ARE_REVERSED

INLINE lane_t to_lane(words_t w) { return (lane_t){w.first, w.second}; }
INLINE words_t to_words(lane_t x) { return (words_t){x.high, x.low}; }

#elif defined(VARIANT_zbkb)

/* Moves the even bits to the low half and the odd bits to the high half. */
INLINE uint32_t unzip(uint32_t x) {
    uint32_t y = 0;
    if (__builtin_constant_p(x)) {
        UNROLLED for (int i = 0; i < 32; i++) y |= (x >> i & 1) << (i / 2 + i % 2 * 16);
    } else {
        __asm__("unzip %0, %1" : "=r"(y) : "r"(x));
    }
    return y;
}

INLINE uint32_t zip(uint32_t x) {
    __asm__("zip %0, %1" : "=r"(x) : "r"(x));
    return x;
}

INLINE uint32_t pack(uint32_t low, uint32_t high) {
    if (__builtin_constant_p(low) && __builtin_constant_p(high)) return high << 16 | (low & 0xffff);
    __asm__("pack %0, %z1, %z2" : "=r"(low) : "rJ"(low), "rJ"(high));
    return low;
}

/* Gathers the two upper halves and the two lower halves. It is its own inverse. */
INLINE lane_t transpose(uint32_t high, uint32_t low) {
    return (lane_t){pack(low >> 16, high >> 16), pack(low, high)};
}

INLINE lane_t to_lane(words_t w) {
    lane_t x = to_halves(w);
    return transpose(unzip(x.high), unzip(x.low));
}

INLINE words_t to_words(lane_t x) {
    x = transpose(x.high, x.low);
    return from_halves((lane_t){zip(x.high), zip(x.low)});
}

#else
#define LANES_ARE_HALVES

INLINE lane_t to_lane(words_t w) { return to_halves(w); }
INLINE words_t to_words(lane_t x) { return from_halves(x); }

#endif

INLINE lane_t constant_lane(uint64_t x) { return to_lane(constant_words(x)); }

INLINE lane_t xor(lane_t a, lane_t b) { return (lane_t){a.high ^ b.high, a.low ^ b.low}; }

INLINE lane_t load_lane(const uint8_t *bytes) {
    return to_lane((words_t){load_word(bytes), load_word(bytes + 4)});
}

INLINE void store_lane(uint8_t *bytes, lane_t x) {
#if defined(LANES_ARE_HALVES) && !defined(SP_800_232)
    store_big_endian(bytes, x.high);
    store_big_endian(bytes + 4, x.low);
#else
    words_t w = to_words(x);
    store_word(bytes, w.first);
    store_word(bytes + 4, w.second);
#endif
}

/* Fewer than eight bytes, then the byte `padding`, then zeros. */
INLINE lane_t load_short_lane(const uint8_t *bytes, uint32_t count, uint8_t padding) {
    if (count == 0) return to_lane((words_t){padding, 0});
    uint32_t last = padding;
    for (uint32_t i = count; i % 4; i--) last = last << 8 | bytes[i - 1];
    return to_lane(count < 4 ? (words_t){last, 0} : (words_t){load_word(bytes), last});
}

#endif
