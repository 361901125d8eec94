/* Both directions in one program, as in the paper. It decrypts if it was given a ciphertext, and
 * encrypts otherwise. */
#include "ascon.h"
#include "workload.h"

#define CAPACITY 4096
#define AD_CAPACITY 1024
#define USUAL_LENGTH 128
#define NOT_GIVEN UINT32_MAX

EXPORTED uint8_t key[KEY_SHARES * KEY_BYTES], nonce[NONCE_BYTES], ad[AD_CAPACITY];
EXPORTED uint8_t message[CAPACITY], ciphertext[CAPACITY + TAG_BYTES], plaintext[CAPACITY];
EXPORTED uint32_t ad_length, message_length = USUAL_LENGTH, ciphertext_length = NOT_GIVEN;
EXPORTED uint32_t plaintext_length;
EXPORTED bool valid;

int main(void) {
    if (ciphertext_length == NOT_GIVEN) {
        uint32_t length = LENGTH(message_length, USUAL_LENGTH);
        MARK(encrypt_start);
        ascon_encrypt(ciphertext, message, length, ad, LENGTH(ad_length, 0), nonce, key);
        MARK(encrypt_end);
        ciphertext_length = length + TAG_BYTES;
    } else {
        uint32_t length = LENGTH(ciphertext_length, USUAL_LENGTH + TAG_BYTES);
        MARK(decrypt_start);
        valid = length >= TAG_BYTES && ascon_decrypt(plaintext, ciphertext, length - TAG_BYTES, ad,
                                                     LENGTH(ad_length, 0), nonce, key);
        MARK(decrypt_end);
        plaintext_length = valid ? length - TAG_BYTES : 0;
    }
    return 0;
}
