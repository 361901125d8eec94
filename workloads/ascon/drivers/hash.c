/* A hash or an XOF of one message. */
#include "ascon.h"
#include "workload.h"

/* The lengths behind the paper's Table II. */
#if defined(ASCON_xof) || defined(ASCON_xofa)
#define USUAL_LENGTH 31
#else
#define USUAL_LENGTH 32
#endif

EXPORTED uint8_t message[4096], digest[DIGEST_BYTES];
EXPORTED uint32_t message_length = USUAL_LENGTH;
#ifdef ASCON_cxof128
EXPORTED uint8_t customization[256];
EXPORTED uint32_t customization_length;
#endif

int main(void) {
    MARK(measure_start);
#ifdef ASCON_cxof128
    ascon_hash(digest, message, message_length, customization, customization_length);
#else
    ascon_hash(digest, message, LENGTH(message_length, USUAL_LENGTH));
#endif
    MARK(measure_end);
    return 0;
}
