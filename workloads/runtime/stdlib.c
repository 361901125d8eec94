#include <stdio.h>
#include <stdlib.h>
#include <string.h>

WEAK void __libc_init_array(void) {
    extern void (*__init_array_start[])(void), (*__init_array_end[])(void);
    for (void (**next)(void) = __init_array_start; next != __init_array_end; next++) (*next)();
}

WEAK void exit(int status) {
    for (;;) call_host(EXIT, status, NULL, 0);
}

/* A shell's status for SIGABRT. */
WEAK void abort(void) { exit(134); }

WEAK void __assert_failed(const char *message) {
    fputs(message, stderr);
    abort();
}

WEAK int abs(int x) { return x < 0 ? -x : x; }
WEAK long labs(long x) { return abs(x); }

WEAK int atoi(const char *text) {
    while (*text == ' ' || (*text >= '\t' && *text <= '\r')) text++;
    int is_negative = *text == '-';
    unsigned value = 0;
    for (text += is_negative || *text == '+'; *text >= '0' && *text <= '9'; text++)
        value = value * 10 + (*text - '0');
    return is_negative ? -value : value;
}

static uint32_t random_state = 1;

WEAK void srand(unsigned seed) { random_state = seed; }

WEAK int rand(void) {
    random_state = random_state * 1103515245 + 12345;
    return random_state >> 16 & RAND_MAX;
}

/* A block keeps its size for ever, and when freed serves the next request that fits it. */
static struct block {
    size_t size;
    struct block *next_free;
} __attribute__((aligned(16))) *free_blocks;

WEAK void *malloc(size_t size) {
    extern char __heap_start[], __heap_end[];
    static char *unused = __heap_start;
    for (struct block **link = &free_blocks, *block; (block = *link); link = &block->next_free)
        if (block->size >= size) return *link = block->next_free, block + 1;
    size_t room = __heap_end - unused;
    struct block *block = (struct block *)unused;
    if (room < sizeof *block || size > room - sizeof *block) return NULL;
    block->size = (size + 15) & -16;
    unused += sizeof *block + block->size;
    return block + 1;
}

WEAK void free(void *memory) {
    if (!memory) return;
    struct block *block = (struct block *)memory - 1;
    block->next_free = free_blocks;
    free_blocks = block;
}

WEAK void *calloc(size_t count, size_t size) {
    void *memory = size && count > SIZE_MAX / size ? NULL : malloc(count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

WEAK void *realloc(void *memory, size_t size) {
    if (!memory) return malloc(size);
    size_t held = ((struct block *)memory - 1)->size;
    if (size <= held) return memory;
    void *larger = malloc(size);
    if (larger) memcpy(larger, memory, held), free(memory);
    return larger;
}

/* A Shell sort, which needs no memory. */
WEAK void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    size_t gap = 1;
    while (gap < count / 3) gap = 3 * gap + 1;
    for (; gap; gap /= 3)
        for (size_t next = gap; next < count; next++)
            for (size_t at = next; at >= gap; at -= gap) {
                char *later = (char *)items + at * size, *earlier = later - gap * size;
                if (compare(earlier, later) <= 0) break;
                for (size_t i = 0; i < size; i++) {
                    char byte = earlier[i];
                    earlier[i] = later[i], later[i] = byte;
                }
            }
}
