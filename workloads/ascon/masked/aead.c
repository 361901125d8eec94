/* Ascon-AEAD128 on masked-ascon, of any order.
 * The core stores one block and loads the next while the unit runs. */
#include "ascon.h"
#include "words.h"
#include "workload.h"

#define WORDS (RATE / 4)

typedef struct {
    uint32_t words[WORDS];
} block_t;

enum { KEY, PUT, GET, TAG, START, ABSORB };
enum { AD, ENCRYPT, DECRYPT };

/* `selector` is a constant: the instruction's fields in funct7. */
#define SEND(operation, selector, first, second)                           \
    __asm__ volatile(".insn r 0x7b, %0, %1, x0, %z2, %z3" ::"i"(operation), \
                     "i"(selector), "rJ"(first), "rJ"(second))

INLINE block_t receive(int operation) {
    block_t block;
    UNROLLED for (int i = 0; i < WORDS; i++) {
        __asm__ volatile(".insn r 0x7b, %1, %2, %0, x0, x0"
                         : "=r"(block.words[i])
                         : "i"(operation), "i"(i));
    }
    return block;
}

INLINE void put(block_t block) {
    SEND(PUT, 0, block.words[0], block.words[1]);
    SEND(PUT, 1, block.words[2], block.words[3]);
}

INLINE void absorb(int kind, block_t block, length_t bytes_left) {
    put(block);
    SEND(ABSORB, kind, bytes_left, 0);
}

/* The barrier keeps the loads ahead of the next instruction that waits for the unit. */
INLINE block_t load_block(const uint8_t *bytes) {
    block_t block;
    UNROLLED for (int i = 0; i < WORDS; i++) {
        block.words[i] = load_word(bytes + 4 * i);
        __asm__ volatile("" : "+r"(block.words[i]));
    }
    return block;
}

INLINE void store_block(uint8_t *bytes, block_t block) {
    UNROLLED for (int i = 0; i < WORDS; i++) store_word(bytes + 4 * i, block.words[i]);
}

/* Whole words, as far as they hold any of the `length` bytes. The unit ignores the other bytes. */
INLINE block_t load_up_to(const uint8_t *bytes, length_t length) {
    if (length >= RATE) return load_block(bytes);
    block_t block = {0};
    UNROLLED for (length_t i = 0; i < WORDS; i++) {
        if (length > 4 * i) block.words[i] = load_word(bytes + 4 * i);
    }
    return block;
}

static void copy(uint8_t *to, const void *from, length_t length) {
    for (const uint8_t *next = from; length; length--) *to++ = *next++;
}

/* Two registers take the halves in turn, so neither goes from one share of a word to another:
 * the bits that flipped would be the key's own. */
INLINE void load_key(const uint8_t *key) {
    UNROLLED for (int i = 0; i < 2 * KEY_SHARES; i++) {
        __asm__ volatile("lw t0, %0\n lw t1, %1\n .insn r 0x7b, %2, %3, x0, t0, t1"
                         :
                         : "m"(((const aliased_word_t *)key)[2 * i]),
                           "m"(((const aliased_word_t *)key)[2 * i + 1]), "i"(KEY), "i"(i)
                         : "t0", "t1");
    }
}

/* Everything before the text. There is one copy of it, since it holds the marks. */
static __attribute__((noipa)) void initialize(const uint8_t *ad, length_t ad_length,
                                              const uint8_t *nonce, const uint8_t *key) {
    MARK(initialization_start);
    load_key(key);
    put(load_block(nonce));
    SEND(START, 0, 0, 0);
    MARK(initialization_end);
    if (ad_length == 0) return;
    for (; ad_length >= RATE; ad += RATE, ad_length -= RATE) absorb(AD, load_block(ad), ad_length);
    absorb(AD, load_up_to(ad, ad_length), ad_length);
}

/* The text, up to the end of finalization. */
INLINE void process(int kind, uint8_t *out, const uint8_t *in, length_t length) {
    absorb(kind, load_up_to(in, length), length);
    for (; length >= RATE; out += RATE) {
        in += RATE, length -= RATE;
        block_t next = load_up_to(in, length), result = receive(GET);
        absorb(kind, next, length);
        store_block(out, result);
    }
    if (length) {
        block_t last = receive(GET);
        copy(out, &last, length);
    }
}

void ascon_encrypt(uint8_t *out, const uint8_t *in, length_t length, const uint8_t *ad,
                   length_t ad_length, const uint8_t *nonce, const uint8_t *key) {
    initialize(ad, ad_length, nonce, key);
    process(ENCRYPT, out, in, length);
    if (length % 4) {
        block_t tag = receive(TAG);
        copy(out + length, &tag, TAG_BYTES);
    } else {
        store_block(out + length, receive(TAG));
    }
}

bool ascon_decrypt(uint8_t *out, const uint8_t *in, length_t length, const uint8_t *ad,
                   length_t ad_length, const uint8_t *nonce, const uint8_t *key) {
    initialize(ad, ad_length, nonce, key);
    process(DECRYPT, out, in, length);
    _Alignas(4) uint8_t aligned[TAG_BYTES];
    if (length % 4) copy(aligned, in + length, TAG_BYTES);
    block_t given = load_block(length % 4 ? aligned : in + length), tag = receive(TAG);
    uint32_t difference = 0;
    UNROLLED for (int i = 0; i < WORDS; i++) difference |= given.words[i] ^ tag.words[i];
    return difference == 0;
}
