/* The steps of a message: around `permute`, or on pi16-processor. */
#include "pi16.h"

#ifdef VARIANT_processor
#include "pi16-processor.h"

INLINE void load_key(const word_t *key, int words, const word_t *pmn) {
    UNROLLED for (int i = 0; i < words + 2; i++) pi16_key(i < words ? key[i] : pmn[i - words], i);
}

void begin(const word_t *key, uint32_t key_bytes, const word_t *pmn) {
    if (key_bytes == 12) load_key(key, 6, pmn);
    else load_key(key, 8, pmn);
    pi16_init(key_bytes);
}

void step(word_t *output, const word_t *input, uint32_t command) {
    UNROLLED for (int i = 0; i < BLOCK_WORDS; i++) pi16_block(input[i], i);
    pi16_step(command);
    UNROLLED for (int i = 0; i < BLOCK_WORDS; i++) output[i] = (word_t)pi16_text(i);
}

void fold_tag(void) { pi16_fold(); }

void read_tag(word_t *output) {
    UNROLLED for (int i = 0; i < BLOCK_WORDS; i++) output[i] = (word_t)pi16_tag(i);
}
#else
typedef union {
    word_t words[16];
    uint8_t bytes[32];
    uint64_t chunks[4];
} state_t;

static state_t common;
static uint64_t counter;
static word_t tag[BLOCK_WORDS];

/* The rate is the chunks 0 and 2. This gives the place of its item i, with `size` items a chunk. */
INLINE uint32_t in_state(uint32_t i, uint32_t size) { return i + (i & size); }

void begin(const word_t *key, uint32_t key_bytes, const word_t *pmn) {
    UNROLLED for (int i = 0; i < 4; i++) common.chunks[i] = 0;
    UNROLLED for (int i = 0; i < BLOCK_WORDS; i++) tag[i] = 0;
    word_t *next = common.words;
    for (uint32_t i = 0; i < key_bytes / 2; i++) *next++ = key[i];
    next[0] = pmn[0], next[1] = pmn[1], next[2] = 1;
    permute(common.words);
    counter = common.chunks[1];
}

INLINE void copy_state(state_t *to, const state_t *from) {
    UNROLLED for (int i = 0; i < 4; i++) to->chunks[i] = from->chunks[i];
}

/* Gives the output, and leaves the ciphertext in the rate. */
#define ABSORB(rate, output, input) \
    do { \
        uint32_t given = (input), mixed = (rate) ^ given; \
        (output) = mixed; \
        (rate) = command & DECRYPT ? given : mixed; \
    } while (0)

void step(word_t *output, const word_t *input, uint32_t command) {
    state_t state;
    copy_state(&state, &common);
    state.chunks[0] ^= ++counter;
    permute(state.words);
    uint32_t length = command & LENGTH_BITS;
    if (length == BLOCK_BYTES) {
        UNROLLED for (int i = 0; i < BLOCK_WORDS; i++) {
            ABSORB(state.words[in_state(i, 4)], output[i], input[i]);
        }
    } else {
        for (uint32_t i = 0; i < length; i++) {
            ABSORB(state.bytes[in_state(i, 8)], ((uint8_t *)output)[i], ((const uint8_t *)input)[i]);
        }
        state.bytes[in_state(length, 8)] ^= 1;
    }
    permute(state.words);
    UNROLLED for (int i = 0; i < BLOCK_WORDS; i++) tag[i] += state.words[in_state(i, 4)];
    if (command & KEEP_STATE) copy_state(&common, &state);
}

void fold_tag(void) {
    UNROLLED for (int i = 0; i < BLOCK_WORDS; i++) common.words[in_state(i, 4)] ^= tag[i];
    permute(common.words);
}

void read_tag(word_t *output) {
    UNROLLED for (int i = 0; i < BLOCK_WORDS; i++) output[i] = tag[i];
}
#endif
