/* The arithmetic that the ESP8266 and the ESP32 keep in their ROM, so that no library here has it. */
#include <stdint.h>

#ifdef __clang__ /* gcc has these three. Halves keep a shift from calling itself. */
typedef union {
    uint64_t whole;
    struct { uint32_t low, high; } half;
} halves_t;

uint64_t __ashldi3(uint64_t value, int count)
{
    halves_t x = {value};
    for (; count; count--, x.half.low <<= 1) x.half.high = x.half.high << 1 | x.half.low >> 31;
    return x.whole;
}

uint64_t __lshrdi3(uint64_t value, int count)
{
    halves_t x = {value};
    for (; count; count--, x.half.high >>= 1) x.half.low = x.half.low >> 1 | x.half.high << 31;
    return x.whole;
}

uint64_t __ashrdi3(uint64_t value, int count)
{
    return value >> 63 ? ~__lshrdi3(~value, count) : __lshrdi3(value, count);
}
#endif

uint64_t __muldi3(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    for (; b; a <<= 1, b >>= 1) {
        if (b & 1) product += a;
    }
    return product;
}

uint64_t __udivdi3(uint64_t dividend, uint64_t divisor)
{
    uint64_t quotient = 0;
    for (int bit = 63; bit >= 0; bit--) {
        if (dividend >> bit < divisor) continue;
        dividend -= divisor << bit;
        quotient |= UINT64_C(1) << bit;
    }
    return quotient;
}

static uint64_t size(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

int64_t __divdi3(int64_t a, int64_t b)
{
    const uint64_t quotient = __udivdi3(size(a), size(b));
    return (int64_t)((a < 0) == (b < 0) ? quotient : 0 - quotient);
}

uint64_t __umulsidi3(uint32_t a, uint32_t b) { return __muldi3(a, b); }
uint64_t __umoddi3(uint64_t a, uint64_t b) { return a - __muldi3(__udivdi3(a, b), b); }
uint32_t __udivsi3(uint32_t a, uint32_t b) { return (uint32_t)__udivdi3(a, b); }
uint32_t __umodsi3(uint32_t a, uint32_t b) { return (uint32_t)__umoddi3(a, b); }
int32_t __divsi3(int32_t a, int32_t b) { return (int32_t)__divdi3(a, b); }
