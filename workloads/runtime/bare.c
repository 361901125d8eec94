/* All the library of a `BARE` program: what GCC may call even in a freestanding one. These are the
 * plainest forms, and the cycle counts of the shipped programs include them. */
#include <stddef.h>
#include <stdint.h>

void *memcpy(void *restrict destination, const void *restrict source, size_t length) {
    unsigned char *to = destination;
    const unsigned char *from = source;
    while (length--) *to++ = *from++;
    return destination;
}

void *memset(void *destination, int value, size_t length) {
    unsigned char *to = destination;
    while (length--) *to++ = (unsigned char)value;
    return destination;
}

/* 64-bit shifts by 0 to 63, which GCC calls from code that it optimises for size. */
uint64_t __ashldi3(uint64_t x, int bits) { return x << bits; }
uint64_t __lshrdi3(uint64_t x, int bits) { return x >> bits; }
