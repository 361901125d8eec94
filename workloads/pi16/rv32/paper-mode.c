/* The mode of the paper's processor: no associated data, no SMN and no padding. It exits with 1
 * unless the key has 12 or 16 bytes and the message is whole blocks. */
#include "pi16.h"
#include "workload.h"

#define CAPACITY_WORDS 2048

EXPORTED word_t key[8], pmn[PMN_BYTES / 2], message[CAPACITY_WORDS], ciphertext[CAPACITY_WORDS];
EXPORTED word_t tag[BLOCK_WORDS];
EXPORTED uint32_t key_length, message_length;

int main(void) {
    if ((key_length != 12 && key_length != 16) || message_length % BLOCK_BYTES) return 1;
    MARK(measure_start);
    begin(key, key_length, pmn);
    for (uint32_t i = 0; i < message_length / 2; i += BLOCK_WORDS) {
        step(ciphertext + i, message + i, BLOCK_BYTES);
    }
    read_tag(tag);
    MARK(measure_end);
    return 0;
}
