/* The state, and its conversion from and to bytes, in the shape of Ascon's reference code.
 *
 * This folder keeps the program structure that the CHIMERA paper measured, slow parts included:
 * byte loops, 64-bit lengths, and inlining left to the compiler. Do not tune it; see ../tuned. */
#ifndef STATE_H
#define STATE_H

#include "ascon.h"

typedef struct {
    uint64_t x[5];
} state_t;

/* The lowest bit of byte `position` of a word. */
#ifdef SP_800_232
#define BYTE_SHIFT(position) (8 * (position))
#else
#define BYTE_SHIFT(position) (56 - 8 * (position))
#endif

static inline uint64_t at_byte(uint8_t byte, int position) {
    return (uint64_t)byte << BYTE_SHIFT(position);
}

static inline uint64_t padding(int position) { return at_byte(PADDING, position); }

static inline uint64_t load_bytes(const uint8_t *bytes, int count) {
    uint64_t word = 0;
    for (int i = 0; i < count; i++) word |= at_byte(bytes[i], i);
    return word;
}

static inline void store_bytes(uint8_t *bytes, uint64_t word, int count) {
    for (int i = 0; i < count; i++) bytes[i] = (uint8_t)(word >> BYTE_SHIFT(i));
}

static inline uint64_t clear_bytes(uint64_t word, int count) {
    for (int i = 0; i < count; i++) word &= ~at_byte(0xff, i);
    return word;
}

#endif
