/* The shipped SHA-256, hashing its own digests. */
#include "../../../workloads/sha-256/sha256.c"
#include "rt.h"

static u32 bench(void)
{
    static u32 message[1024];
    for (u32 r = 0; r < 1500; r++)
        sha256((u8 *)&message[r % 128 * 8], (u8 *)message, sizeof message);
    return message[0];
}
