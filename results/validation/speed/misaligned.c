/* Words and halves read and written at every byte offset. */
#include "rt.h"

#ifdef __riscv /* GCC would split the access into bytes. */
#define LOAD(at) ({ u32 word; __asm__ volatile("lw %0, 0(%1)" : "=r"(word) : "r"(at) : "memory"); word; })
#define STORE(at, half) __asm__ volatile("sh %0, 0(%1)" : : "r"(half), "r"(at) : "memory")
#else
struct __attribute__((packed, may_alias)) unaligned { u32 word; };
#define LOAD(at) (((struct unaligned *)(at))->word)
#define STORE(at, half) ((at)[0] = (half), (at)[1] = (half) >> 8)
#endif

static u32 bench(void)
{
    static u8 bytes[8192];
    u32 sum = 1;
    for (u32 r = 0; r < 24000; r++)
        for (u8 *at = bytes + r % 4; at < bytes + sizeof bytes - 16; at += 7) {
            sum = mix(sum, LOAD(at));
            STORE(at + 5, sum);
        }
    return sum;
}
