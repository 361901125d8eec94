#pragma once
#include <stdarg.h>
#include <stddef.h>

#define EOF (-1)

typedef struct __file FILE;
extern FILE *const stdin, *const stdout, *const stderr;

int printf(const char *format, ...);
int fprintf(FILE *out, const char *format, ...);
int sprintf(char *text, const char *format, ...);
int snprintf(char *text, size_t size, const char *format, ...);
int vprintf(const char *format, va_list arguments);
int vfprintf(FILE *out, const char *format, va_list arguments);
int vsnprintf(char *text, size_t size, const char *format, va_list arguments);
int puts(const char *text);
int fputs(const char *text, FILE *out);
int putchar(int byte);
int fputc(int byte, FILE *out);
size_t fwrite(const void *items, size_t size, size_t count, FILE *out);
int fflush(FILE *out);
int getchar(void);
