/* The layers of π16-Cipher. Words have 16 bits and are little-endian; buffers are aligned to them. */
#ifndef PI16_H
#define PI16_H

#include <stdbool.h>
#include <stdint.h>

#include "words.h"

#define BLOCK_BYTES 16
#define BLOCK_WORDS 8
#define PMN_BYTES 4

typedef uint16_t __attribute__((may_alias)) word_t;

/* The π-function, in place. */
void permute(word_t state[16]);

/* Added to a step's length in bytes, as `pi16.step` takes them. */
#define LENGTH_BITS 31
#define DECRYPT 32
#define KEEP_STATE 64

/* The steps of one message. `step` pads a short block, and may read and write the whole of it. */
void begin(const word_t *key, uint32_t key_bytes, const word_t *pmn);
void step(word_t *output, const word_t *input, uint32_t command);
void fold_tag(void);
void read_tag(word_t *output);

#endif
