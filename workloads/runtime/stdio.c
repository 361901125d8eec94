#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A stream of the host, with no buffer; or else a string, of which `room` bytes are left. */
struct __file {
    int descriptor;
    char *text;
    size_t room;
    int written;
};

static FILE streams[] = {{.descriptor = 0}, {.descriptor = 1}, {.descriptor = 2}};
WEAK FILE *const stdin = streams, *const stdout = streams + 1, *const stderr = streams + 2;

static void put(FILE *out, const char *bytes, size_t length) {
    out->written += length;
    if (out->descriptor >= 0)
        call_host(WRITE, out->descriptor, bytes, length);
    else
        for (; length && out->room > 1; length--, out->room--) *out->text++ = *bytes++;
}

static void repeat(FILE *out, char byte, int times) {
    while (times-- > 0) put(out, &byte, 1);
}

WEAK size_t fwrite(const void *items, size_t size, size_t count, FILE *out) {
    return put(out, items, size * count), count;
}

WEAK int fputc(int byte, FILE *out) { return repeat(out, byte, 1), (unsigned char)byte; }
WEAK int fputs(const char *text, FILE *out) { return put(out, text, strlen(text)), 0; }
WEAK int putchar(int byte) { return fputc(byte, stdout); }
WEAK int puts(const char *text) { return fputs(text, stdout), putchar('\n'); }
WEAK int fflush(FILE *out) { return 0; }

WEAK int getchar(void) {
    unsigned char byte;
    return call_host(READ, 0, &byte, 1) == 1 ? byte : EOF;
}

/* What stands between `%` and a conversion's letter. A precision that is not given is negative. */
struct style {
    char is_left, is_alternate, has_zeros;
    const char *sign;
    int width, precision;
};

/* Pads `prefix`, `zeros` zeros and `text` to the width. */
static void put_field(FILE *out, const struct style *style, const char *prefix, int zeros,
                      const char *text, int length) {
    int padding = style->width - strlen(prefix) - zeros - length;
    if (!style->is_left && !style->has_zeros) repeat(out, ' ', padding);
    fputs(prefix, out);
    if (!style->is_left && style->has_zeros) repeat(out, '0', padding);
    repeat(out, '0', zeros);
    put(out, text, length);
    if (style->is_left) repeat(out, ' ', padding);
}

/* By 16 bits at a time, so that no program needs a 64-bit division just to print. */
static unsigned take_digit(uint64_t *value, unsigned base) {
    uint32_t high = *value >> 32, low = *value;
    uint32_t upper = high % base << 16 | low >> 16, lower = upper % base << 16 | (low & 0xffff);
    *value = (uint64_t)(high / base) << 32 | upper / base << 16 | lower / base;
    return lower % base;
}

static void put_integer(FILE *out, struct style *style, const char *prefix, uint64_t value,
                        char letter) {
    unsigned base = letter == 'o' ? 8 : (letter | 32) == 'x' ? 16 : 10;
    char digits[23], *end = digits + sizeof digits, *first = end;
    if (style->is_alternate && base == 16 && value) prefix = letter == 'X' ? "0X" : "0x";
    while (value) {
        unsigned digit = take_digit(&value, base);
        *--first = digit < 10 ? '0' + digit : letter - 'x' + 'a' + digit - 10;
    }
    if (style->is_alternate && base == 8) *--first = '0';
    if (style->precision >= 0) style->has_zeros = 0;
    int zeros = (style->precision < 0 ? 1 : style->precision) - (end - first);
    put_field(out, style, prefix, zeros > 0 ? zeros : 0, first, end - first);
}

/* Exact, and with integers alone: the significand is doubled or halved in decimal. */
static __attribute__((noinline)) void put_fixed(FILE *out, struct style *style, uint64_t bits) {
    enum { WHOLE = 311, FRACTION = 1075 };
    char digits[WHOLE + FRACTION + 1] = {0}, *point = digits + WHOLE, *first = point, *end = point;
    const char *sign = bits >> 63 ? "-" : style->sign;
    int exponent = bits >> 52 & 0x7ff;
    uint64_t significand = bits << 12 >> 12;
    if (exponent == 0x7ff) {
        style->has_zeros = 0;
        return put_field(out, style, sign, 0, significand ? "nan" : "inf", 3);
    }
    if (exponent) significand |= 1ull << 52;
    exponent = significand ? (exponent ? exponent : 1) - 1075 : 0;
    do *--first = take_digit(&significand, 10);
    while (significand);
    for (int carry = 0; exponent > 0; exponent--, carry = 0) {
        for (char *at = point; at-- != first; *at -= carry * 10) carry = (*at += *at + carry) > 9;
        if (carry) *--first = 1;
    }
    for (int carry = 0; exponent < 0; exponent++, carry = 0) {
        for (char *at = first; at != end; *at++ >>= 1) carry = (*at += carry * 10) & 1;
        if (carry) *end++ = 5;
    }

    int places = style->precision < 0 ? 6 : style->precision;
    char *cut = point + (places < FRACTION ? places : FRACTION);
    if (cut < end && *cut >= 5 && (*cut > 5 || cut + 1 < end || cut[-1] % 2)) {
        char *at = cut;
        while (++*--at == 10) *at = 0;
        if (at < first) first = at;
    }
    while (first + 1 < point && *first == 0) first++;
    for (char *at = first; at != cut; at++) *at += '0';
    if (places || style->is_alternate) {
        memmove(first - 1, first, point - first);
        first--, point[-1] = '.';
    }
    put_field(out, style, sign, 0, first, cut - first);
}

static int read_number(const char **format, va_list *arguments) {
    int number = 0;
    if (**format == '*') return ++*format, va_arg(*arguments, int);
    while (**format >= '0' && **format <= '9') number = number * 10 + *(*format)++ - '0';
    return number;
}

static struct style read_style(const char **format, va_list *arguments) {
    struct style style = {.sign = "", .precision = -1};
    for (char flag; (flag = **format) && strchr("-+ #0", flag); ++*format) {
        style.is_left |= flag == '-';
        style.is_alternate |= flag == '#';
        style.has_zeros |= flag == '0';
        if (flag == '+') style.sign = "+";
        if (flag == ' ' && !*style.sign) style.sign = " ";
    }
    style.width = read_number(format, arguments);
    if (style.width < 0) style.is_left = 1, style.width = -style.width;
    if (**format == '.') ++*format, style.precision = read_number(format, arguments);
    return style;
}

/* Prints the conversion after a `%`, and gives the text that follows it. */
static const char *convert(FILE *out, const char *format, va_list *arguments) {
    struct style style = read_style(&format, arguments);
    int longs = 0, unused_bits = 0;
    for (; *format && strchr("hljzt", *format); format++) {
        longs += *format == 'j' ? 2 : *format == 'l';
        if (*format == 'h') unused_bits = unused_bits ? 24 : 16;
    }
    char letter = *format++;
    if (letter == 'p') letter = 'x', style.is_alternate = 1;
    if (letter == 'd' || letter == 'i') {
        int64_t value = longs > 1 ? va_arg(*arguments, int64_t)
                                  : (int)(va_arg(*arguments, unsigned) << unused_bits) >> unused_bits;
        put_integer(out, &style, value < 0 ? "-" : style.sign, value < 0 ? -(uint64_t)value : value,
                    letter);
    } else if (letter == 'u' || letter == 'o' || (letter | 32) == 'x') {
        uint64_t value = longs > 1 ? va_arg(*arguments, uint64_t)
                                   : va_arg(*arguments, unsigned) << unused_bits >> unused_bits;
        put_integer(out, &style, "", value, letter);
    } else if (letter == 'f') {
        union { double real; uint64_t bits; } value = {va_arg(*arguments, double)};
        put_fixed(out, &style, value.bits);
    } else if (letter == 's') {
        const char *text = va_arg(*arguments, const char *);
        int length = 0;
        while (length != style.precision && text[length]) length++;
        put_field(out, &style, "", 0, text, length);
    } else if (letter == 'c' || letter == '%') {
        char byte = letter == '%' ? '%' : va_arg(*arguments, int);
        put_field(out, &style, "", 0, &byte, 1);
    } else {
        fputs("\nthis printf has only %c %d %f %i %o %p %s %u %x: try libc = \"picolibc\"\n", stderr);
        abort();
    }
    return format;
}

WEAK int vfprintf(FILE *out, const char *format, va_list given) {
    va_list arguments;
    va_copy(arguments, given);
    out->written = 0;
    while (*format) {
        const char *plain = format;
        while (*format && *format != '%') format++;
        put(out, plain, format - plain);
        if (*format) format = convert(out, format + 1, &arguments);
    }
    va_end(arguments);
    return out->written;
}

WEAK int vsnprintf(char *text, size_t size, const char *format, va_list arguments) {
    FILE out = {.descriptor = -1, .text = text, .room = size};
    vfprintf(&out, format, arguments);
    if (size) *out.text = 0;
    return out.written;
}

WEAK int vprintf(const char *format, va_list arguments) {
    return vfprintf(stdout, format, arguments);
}

#define WITH_ARGUMENTS(call) { \
    va_list arguments; \
    va_start(arguments, format); \
    int written = call; \
    va_end(arguments); \
    return written; \
}

WEAK int printf(const char *format, ...) WITH_ARGUMENTS(vprintf(format, arguments))
WEAK int fprintf(FILE *out, const char *format, ...) WITH_ARGUMENTS(vfprintf(out, format, arguments))
WEAK int sprintf(char *text, const char *format, ...)
    WITH_ARGUMENTS(vsnprintf(text, SIZE_MAX, format, arguments))
WEAK int snprintf(char *text, size_t size, const char *format, ...)
    WITH_ARGUMENTS(vsnprintf(text, size, format, arguments))
