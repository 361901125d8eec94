#include <string.h>

typedef uint32_t __attribute__((may_alias)) word;

WEAK void *memcpy(void *destination, const void *source, size_t length) {
    char *to = destination;
    const char *from = source, *end = from + length;
    if (((uintptr_t)to | (uintptr_t)from) % 4 == 0)
        for (const char *last = end - length % 4; from != last; to += 4, from += 4)
            *(word *)to = *(const word *)from;
    while (from != end) *to++ = *from++;
    return destination;
}

WEAK void *memmove(void *destination, const void *source, size_t length) {
    char *to = destination;
    const char *from = source;
    if (to < from)
        while (length--) *to++ = *from++;
    else
        while (length--) to[length] = from[length];
    return destination;
}

WEAK void *memset(void *destination, int value, size_t length) {
    char *to = destination, *end = to + length;
    word four = (value & 0xff) * 0x01010101u;
    if ((uintptr_t)to % 4 == 0)
        for (char *last = end - length % 4; to != last; to += 4) *(word *)to = four;
    while (to != end) *to++ = value;
    return destination;
}

WEAK int memcmp(const void *left, const void *right, size_t length) {
    for (const unsigned char *a = left, *b = right; length--; a++, b++)
        if (*a != *b) return *a - *b;
    return 0;
}

WEAK void *memchr(const void *bytes, int wanted, size_t length) {
    for (const char *at = bytes; length--; at++)
        if (*at == (char)wanted) return (void *)at;
    return NULL;
}

WEAK size_t strlen(const char *text) {
    const char *end = text;
    while (*end) end++;
    return end - text;
}

WEAK int strncmp(const char *a, const char *b, size_t most) {
    for (; most--; a++, b++)
        if (*a != *b || !*a) return (unsigned char)*a - (unsigned char)*b;
    return 0;
}

WEAK char *strncpy(char *to, const char *from, size_t length) {
    for (size_t i = 0; i < length; i++) to[i] = *from ? *from++ : 0;
    return to;
}

WEAK int strcmp(const char *a, const char *b) { return strncmp(a, b, SIZE_MAX); }
WEAK char *strcpy(char *to, const char *from) { return memcpy(to, from, strlen(from) + 1); }
WEAK char *strcat(char *to, const char *from) { return strcpy(to + strlen(to), from), to; }
WEAK char *strchr(const char *text, int wanted) { return memchr(text, wanted, strlen(text) + 1); }
