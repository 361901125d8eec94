/* No guard: each inclusion looks at NDEBUG afresh. */
#undef assert
#define static_assert _Static_assert

#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
__attribute__((__noreturn__)) void __assert_failed(const char *message);
#define assert(condition) \
    ((condition) ? (void)0 : __assert_failed(__FILE__ ": assertion failed: " #condition "\n"))
#endif
