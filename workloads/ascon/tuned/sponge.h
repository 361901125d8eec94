/* Absorbing, which every mode shares. */
#ifndef SPONGE_H
#define SPONGE_H

#include "permutation.h"

#define RATE_LANES (RATE / 8)
#define EACH_RATE_LANE(i) UNROLLED for (int i = 0; i < RATE_LANES; i++)

INLINE void add(state_t *s, int index, lane_t x) { s->x[index] = xor(s->x[index], x); }

/* XORs fewer than RATE bytes and the byte `padding` into the state, from lane `first` on. */
INLINE void absorb_short(state_t *s, int first, const uint8_t *in, uint32_t length, uint8_t padding) {
    lane_t last = load_short_lane(in + (length & (RATE - 8)), length % 8, padding);
    EACH_RATE_LANE(i) {
        if (i == RATE_LANES - 1 || length < 8 * i + 8u) {
            add(s, first + i, last);
            break;
        }
        add(s, first + i, load_lane(in + 8 * i));
    }
}

/* Absorbs the padded input, up to but not including the permutation after its last block. */
INLINE void absorb(state_t *s, const uint8_t *in, uint32_t length) {
    const uint8_t *end = in + (length & -RATE);
#ifdef VARIANT_cr_tuned
    /* Each block but the first is loaded while the unit permutes the one before. */
    if (in != end) {
        EACH_RATE_LANE(i) add(s, i, load_lane(in + 8 * i));
        permute_begin(s, BLOCK_ROUNDS);
        while ((in += RATE) != end) {
            lane_t block[RATE_LANES];
            EACH_RATE_LANE(i) block[i] = computed_here(load_lane(in + 8 * i));
            permute_end(s, BLOCK_ROUNDS);
            EACH_RATE_LANE(i) add(s, i, block[i]);
            permute_begin(s, BLOCK_ROUNDS);
        }
        permute_end(s, BLOCK_ROUNDS);
    }
#else
    for (; in != end; in += RATE) {
        EACH_RATE_LANE(i) add(s, i, load_lane(in + 8 * i));
        permute(s, BLOCK_ROUNDS);
    }
#endif
    absorb_short(s, 0, end, length % RATE, PADDING);
}

#endif
