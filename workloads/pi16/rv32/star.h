/* The ∗ operation in plain RV32, or on pi16-arx. */
#ifndef STAR_H
#define STAR_H

#include "pi16.h"

/* Only the low half of each word counts, which saves masking the sums. */
typedef struct {
    uint32_t word[4];
} chunk_t;

INLINE chunk_t load_chunk(const word_t *words) {
    return (chunk_t){{words[0], words[1], words[2], words[3]}};
}

INLINE void store_chunk(word_t *words, chunk_t chunk) {
    UNROLLED for (int i = 0; i < 4; i++) words[i] = (word_t)chunk.word[i];
}

#ifdef VARIANT_arx
#include "pi16-arx.h"

INLINE void load_engine(chunk_t x, chunk_t y) {
    UNROLLED for (int i = 0; i < 4; i++) arx_load(x.word[i], y.word[i]);
}

INLINE chunk_t read_engine(void) {
    chunk_t z;
    UNROLLED for (int i = 0; i < 4; i++) z.word[i] = arx_read(i);
    return z;
}

INLINE chunk_t star(chunk_t x, chunk_t y) {
    load_engine(x, y);
    arx_start();
    return read_engine();
}
#else
INLINE uint32_t rotate_left(uint32_t word, int bits) { return word << bits | word << 16 >> (32 - bits); }

/* Word i of the result combines all the words but word i. */
#define TRIPLES(c, op) \
    ((chunk_t){{(c.word[2] op c.word[3]) op c.word[1], (c.word[2] op c.word[3]) op c.word[0], \
                (c.word[0] op c.word[1]) op c.word[3], (c.word[0] op c.word[1]) op c.word[2]}})

INLINE chunk_t star(chunk_t x, chunk_t y) {
    x = TRIPLES(x, +);
    y = TRIPLES(y, +);
    chunk_t a = {{rotate_left(x.word[3] + 0xf0e8, 1), rotate_left(x.word[2] + 0xe4e2, 4),
                  rotate_left(x.word[1] + 0xe1d8, 9), rotate_left(x.word[0] + 0xd4d2, 11)}};
    chunk_t b = {{rotate_left(y.word[1] + 0xd1cc, 2), rotate_left(y.word[0] + 0xcac9, 5),
                  rotate_left(y.word[3] + 0xc6c5, 7), rotate_left(y.word[2] + 0xc3b8, 13)}};
    a = TRIPLES(a, ^);
    b = TRIPLES(b, ^);
    return (chunk_t){{a.word[3] + b.word[1], a.word[0] + b.word[2], a.word[1] + b.word[3],
                      a.word[2] + b.word[0]}};
}
#endif

#endif
