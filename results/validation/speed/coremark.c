/* CoreMark, with a checksum of what it prints. */
#undef size_t /* CoreMark has it from the command line, and rt.h from <stddef.h>. */
#define bench linux_bench
#include "rt.h"
#undef bench

static u32 printed;
#define PUT(character) (printed = mix(printed, character))
#include "../suites/coremark_port.c"

static u32 linux_bench(void)
{
    bench();
    return printed;
}
