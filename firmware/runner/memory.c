/* The two functions that a compiler may call by itself, for targets with no C library. */
#include <stddef.h>

void *memset(void *to, int value, size_t size)
{
    for (volatile char *byte = to; size--;) *byte++ = (char)value;
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    const char *source = from;
    for (volatile char *byte = to; size--;) *byte++ = *source++;
    return to;
}
