/* π16-Cipher v2.0. It decrypts if it was given a ciphertext, and encrypts otherwise. It exits with 1
 * unless the key has 12 or 16 bytes and the SMN 0 or 16. */
#include "pi16.h"
#include "workload.h"

#define CAPACITY 4096
#define NOT_GIVEN UINT32_MAX

EXPORTED uint8_t key[16], pmn[PMN_BYTES], ad[1024], smn[BLOCK_BYTES], encrypted_smn[BLOCK_BYTES];
EXPORTED uint8_t message[CAPACITY], ciphertext[CAPACITY + BLOCK_BYTES], plaintext[CAPACITY];
EXPORTED uint32_t key_length, ad_length, smn_length, encrypted_smn_length;
EXPORTED uint32_t message_length, ciphertext_length = NOT_GIVEN, plaintext_length;
EXPORTED bool valid;

static void copy_bytes(uint8_t *to, const void *from, uint32_t length) {
    for (uint32_t i = 0; i < length; i++) to[i] = ((const uint8_t *)from)[i];
}

/* A step on each padded block. Without an `output`, it is discarded. */
static void steps(uint8_t *output, const uint8_t *input, uint32_t length, uint32_t direction) {
    word_t block[BLOCK_WORDS];
    for (; length >= BLOCK_BYTES; length -= BLOCK_BYTES, input += BLOCK_BYTES) {
        step(output ? (word_t *)output : block, (const word_t *)input, BLOCK_BYTES | direction);
        if (output) output += BLOCK_BYTES;
    }
    copy_bytes((uint8_t *)block, input, length);
    step(block, block, length | direction);
    if (output) copy_bytes(output, block, length);
}

/* Takes in everything before the message. */
static void prepare(uint8_t *smn_out, const uint8_t *smn_in, bool has_smn, uint32_t direction) {
    begin((word_t *)key, key_length, (word_t *)pmn);
    steps(0, ad, ad_length, 0);
    fold_tag();
    if (has_smn) step((word_t *)smn_out, (const word_t *)smn_in, BLOCK_BYTES | KEEP_STATE | direction);
}

static void encrypt(void) {
    word_t tag[BLOCK_WORDS];
    prepare(encrypted_smn, smn, smn_length, 0);
    steps(ciphertext, message, message_length, 0);
    read_tag(tag);
    copy_bytes(ciphertext + message_length, tag, BLOCK_BYTES);
}

static bool decrypt(uint32_t length) {
    word_t tag[BLOCK_WORDS];
    prepare(smn, encrypted_smn, encrypted_smn_length, DECRYPT);
    steps(plaintext, ciphertext, length, DECRYPT);
    read_tag(tag);
    uint32_t difference = 0;
    for (int i = 0; i < BLOCK_BYTES; i++) difference |= ((uint8_t *)tag)[i] ^ ciphertext[length + i];
    return difference == 0;
}

int main(void) {
    bool encrypts = ciphertext_length == NOT_GIVEN;
    if (key_length != 12 && key_length != 16) return 1;
    if ((encrypts ? smn_length : encrypted_smn_length) % BLOCK_BYTES) return 1;
    if (encrypts) {
        MARK(encrypt_start);
        encrypt();
        MARK(encrypt_end);
        ciphertext_length = message_length + BLOCK_BYTES;
        encrypted_smn_length = smn_length;
    } else {
        MARK(decrypt_start);
        valid = ciphertext_length >= BLOCK_BYTES && decrypt(ciphertext_length - BLOCK_BYTES);
        MARK(decrypt_end);
        plaintext_length = valid ? ciphertext_length - BLOCK_BYTES : 0;
        smn_length = valid ? encrypted_smn_length : 0;
    }
    return 0;
}
