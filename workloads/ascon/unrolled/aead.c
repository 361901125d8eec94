/* Ascon-128, -128a and -AEAD128 on the stream core. It sees whole blocks only, so the program pads
 * the input and cuts the output. */
#include "ascon.h"
#include "stream.h"
#include "workload.h"

#define WORDS (RATE / 4)
#define EACH_WORD(i) UNROLLED for (int i = 0; i < WORDS; i++)

typedef struct {
    uint32_t words[WORDS];
} block_t;

INLINE block_t load_block(const uint8_t *bytes) {
    block_t block;
    EACH_WORD(i) block.words[i] = load_word(bytes + 4 * i);
    return block;
}

/* Fewer than RATE bytes, and the padding. */
INLINE block_t load_last_block(const uint8_t *bytes, uint32_t length) {
    uint32_t last = PADDING;
    for (uint32_t i = length; i % 4; i--) last = last << 8 | bytes[i - 1];
    block_t block = {{0}};
    EACH_WORD(i) {
        if (i == WORDS - 1 || length < 4 * i + 4u) {
            block.words[i] = last;
            break;
        }
        block.words[i] = load_word(bytes + 4 * i);
    }
    return block;
}

INLINE void store_block(uint8_t *bytes, block_t block) {
    EACH_WORD(i) store_word(bytes + 4 * i, block.words[i]);
}

INLINE void send_block(int beat, block_t block) {
    if (WORDS == 4) stage(block.words[0], block.words[1]);
    send(beat, block.words[WORDS - 2], block.words[WORDS - 1]);
}

INLINE block_t receive_block(void) {
    block_t block;
    EACH_WORD(i) block.words[i] = get(i);
    return block;
}

INLINE void receive_short(uint8_t *out, uint32_t length) {
    if (length == 0) return;
    uint32_t last = 0;
    EACH_WORD(i) {
        last = get(i);
        if (i == WORDS - 1 || length < 4 * i + 4u) break;
        store_word(out + 4 * i, last);
    }
    for (uint32_t i = length & -4; i < length; i++, last >>= 8) out[i] = (uint8_t)last;
}

INLINE void send_lane(const uint8_t *bytes) { send(LOAD, load_word(bytes), load_word(bytes + 4)); }

/* Four of the five load beats. */
INLINE void begin_loading(const uint8_t *key, const uint8_t *nonce) {
#ifdef SP_800_232
    const uint64_t iv = IV;
#else
    const uint64_t iv = __builtin_bswap64(IV);
#endif
    send(LOAD, (uint32_t)iv, iv >> 32);
    send_lane(key);
    send_lane(key + 8);
    send_lane(nonce);
}

INLINE void absorb_ad(const uint8_t *ad, length_t length) {
    if (length == 0) return;
    for (const uint8_t *end = ad + (length & -RATE); ad != end; ad += RATE) {
        send_block(AD, load_block(ad));
    }
    send_block(AD, load_last_block(ad, length % RATE));
}

/* Loads the next block and stores the one before while the unit permutes. */
INLINE void pass_whole_blocks(uint8_t *out, const uint8_t *in, length_t length) {
    if (length == 0) return;
    send_block(TEXT, load_block(in));
    for (const uint8_t *last = in + length - RATE; in != last; out += RATE) {
        block_t next = load_block(in += RATE);
        block_t done = receive_block();
        send_block(TEXT, next);
        store_block(out, done);
    }
    store_block(out, receive_block());
}

INLINE void receive_tag(uint32_t tag[4]) {
    UNROLLED for (int i = 0; i < 4; i++) {
        if (i % 2 == 0) next_tag();
        tag[i] = get(TAG_WORD + i % 2);
    }
}

/* The marks let each phase be measured by itself. */
void ascon_encrypt(uint8_t *out, const uint8_t *in, length_t length, const uint8_t *ad,
                   length_t ad_length, const uint8_t *nonce, const uint8_t *key) {
    const length_t whole = length & -RATE;
    MARK(loading);
    begin_loading(key, nonce);
    MARK(initializing);
    send_lane(nonce + 8);
    MARK(absorbing);
    absorb_ad(ad, ad_length);
    set_ciphertext_bytes(0);
    pass_whole_blocks(out, in, whole);
    block_t last = load_last_block(in + whole, length % RATE);
    MARK(finalizing);
    send_block(LAST_TEXT, last);
    MARK(finalized);
    receive_short(out + whole, length % RATE);

    /* The tag follows the text, so it may be misaligned. */
    uint32_t tag[4];
    receive_tag(tag);
    if (length % 4) {
        UNROLLED for (int i = 0; i < TAG_BYTES; i++) out[length + i] = tag[i / 4] >> 8 * (i % 4);
    } else {
        UNROLLED for (int i = 0; i < 4; i++) store_word(out + length + 4 * i, tag[i]);
    }
}

bool ascon_decrypt(uint8_t *out, const uint8_t *in, length_t length, const uint8_t *ad,
                   length_t ad_length, const uint8_t *nonce, const uint8_t *key) {
    const length_t whole = length & -RATE;
    begin_loading(key, nonce);
    send_lane(nonce + 8);
    absorb_ad(ad, ad_length);
    set_ciphertext_bytes(RATE);
    pass_whole_blocks(out, in, whole);
    set_ciphertext_bytes(length % RATE);
    send_block(LAST_TEXT, load_last_block(in + whole, length % RATE));
    receive_short(out + whole, length % RATE);

    uint32_t tag[4], difference = 0;
    receive_tag(tag);
    if (length % 4) {
        UNROLLED for (int i = 0; i < TAG_BYTES; i++) {
            difference |= in[length + i] ^ (uint8_t)(tag[i / 4] >> 8 * (i % 4));
        }
    } else {
        UNROLLED for (int i = 0; i < 4; i++) difference |= load_word(in + length + 4 * i) ^ tag[i];
    }
    return difference == 0;
}
