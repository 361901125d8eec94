/* The π-function: from ∗ operations, or on pi16-function. */
#include "pi16.h"

#ifdef VARIANT_function
#include "pi16-function.h"

void permute(word_t state[16]) {
    UNROLLED for (int i = 0; i < 16; i++) pi_write(state[i], i);
    pi_start();
    UNROLLED for (int i = 0; i < 16; i++) state[i] = (word_t)pi_read(i);
}
#else
#include "star.h"

static const word_t ROUND_CONSTANTS[3][8] = {
    {0xb4b2, 0xb1ac, 0xaaa9, 0xa6a5, 0xa39c, 0x9a99, 0x9695, 0x938e},
    {0x8d8b, 0x8778, 0x7472, 0x716c, 0x6a69, 0x6665, 0x635c, 0x5a59},
    {0x5655, 0x534e, 0x4d4b, 0x473c, 0x3a39, 0x3635, 0x332e, 0x2d2b},
};

/* With the engine, the state fits in registers. Without it, the sums and constants need them. */
#ifdef VARIANT_arx
void permute(word_t state[16]) {
    chunk_t chunks[4];
    UNROLLED for (int i = 0; i < 4; i++) chunks[i] = load_chunk(state + 4 * i);
    _Pragma("GCC unroll 1") for (int round = 0; round < 3; round++) {
        chunk_t carried = load_chunk(ROUND_CONSTANTS[round]);
        UNROLLED for (int i = 0; i < 4; i++) chunks[i] = carried = star(carried, chunks[i]);
        carried = load_chunk(ROUND_CONSTANTS[round] + 4);
        UNROLLED for (int i = 3; i >= 0; i--) chunks[i] = carried = star(chunks[i], carried);
    }
    UNROLLED for (int i = 0; i < 4; i++) store_chunk(state + 4 * i, chunks[i]);
}
#else
void permute(word_t state[16]) {
    for (int round = 0; round < 3; round++) {
        word_t *at = state;
        for (chunk_t carried = load_chunk(ROUND_CONSTANTS[round]); at != state + 16; at += 4) {
            carried = star(carried, load_chunk(at));
            store_chunk(at, carried);
        }
        for (chunk_t carried = load_chunk(ROUND_CONSTANTS[round] + 4); at != state;) {
            at -= 4;
            carried = star(load_chunk(at), carried);
            store_chunk(at, carried);
        }
    }
}
#endif
#endif
