/* The products, the long sums and the root of lufe_window_math.h, on AVR's 8 x 8 multiplier.
 * %r[x]+4 is the register that holds byte 4 of x, since %A to %D reach only the first four.
 */
#ifndef LUFE_WINDOW_AVR_H
#define LUFE_WINDOW_AVR_H

/* The compiler would call a function to shift 64 bits. */
LUFE_INLINE uint32_t lufe_high_half(uint64_t value)
{
    uint32_t high;
    __asm__("movw %A[high], %r[x]+4 \n movw %C[high], %r[x]+6"
            : [high] "=&r"(high)
            : [x] "r"(value));
    return high;
}

/* Adds a register to one byte of the sum in memory. */
#define LUFE_AVR_ADD_BYTE(add, byte, from) \
    "ldd r0, %a[sum]+" #byte " \n" #add " r0, " from " \n std %a[sum]+" #byte ", r0 \n"
#define LUFE_AVR_ADD_WIDE(low, byte4, byte5) \
    LUFE_AVR_ADD_BYTE(add, 0, "%A" low) LUFE_AVR_ADD_BYTE(adc, 1, "%B" low) \
    LUFE_AVR_ADD_BYTE(adc, 2, "%C" low) LUFE_AVR_ADD_BYTE(adc, 3, "%D" low) \
    LUFE_AVR_ADD_BYTE(adc, 4, byte4) LUFE_AVR_ADD_BYTE(adc, 5, byte5)

LUFE_INLINE int32_t lufe_product(int16_t x, int16_t y)
{
    int32_t product;
    uint8_t zero;
    __asm__("clr   %[zero]                   \n"
            "muls  %B[x], %B[y] \n movw %C[p], r0 \n"
            "mul   %A[x], %A[y] \n movw %A[p], r0 \n"
            "mulsu %B[x], %A[y] \n sbc %D[p], %[zero] \n"
            "add   %B[p], r0 \n adc %C[p], r1 \n adc %D[p], %[zero] \n"
            "mulsu %B[y], %A[x] \n sbc %D[p], %[zero] \n"
            "add   %B[p], r0 \n adc %C[p], r1 \n adc %D[p], %[zero] \n"
            "clr   r1                        \n"
            : [p] "=&r"(product), [zero] "=&r"(zero)
            : [x] "a"(x), [y] "a"(y));
    return product;
}

LUFE_SHARED void lufe_add_product(lufe_wide_t *sum, int16_t x, int16_t y)
{
    uint8_t sign;
    __asm__("mov %[sign], %D[p] \n lsl %[sign] \n sbc %[sign], %[sign] \n"
            LUFE_AVR_ADD_WIDE("[p]", "%[sign]", "%[sign]")
            : [sign] "=&r"(sign), "+m"(*sum)
            : [sum] "z"(sum), [p] "r"(lufe_product(x, y)));
}

/* A sample's square has 26 bits, so it seldom carries into the high part. */
LUFE_SHARED void lufe_add_sample_square(lufe_wide_t *sum, int16_t x)
{
    uint32_t square;
    uint8_t sign;
    __asm__("muls   %B[x], %B[x] \n movw %C[p], r0                   \n"
            "mul    %A[x], %A[x] \n movw %A[p], r0                   \n"
            "fmulsu %B[x], %A[x] \n sbc %[sign], %[sign]             \n" /* twice the product */
            "add    %B[p], r0 \n adc %C[p], r1 \n adc %D[p], %[sign] \n"
            "clr    r1                                               \n"
            LUFE_AVR_ADD_BYTE(add, 0, "%A[p]") LUFE_AVR_ADD_BYTE(adc, 1, "%B[p]")
            LUFE_AVR_ADD_BYTE(adc, 2, "%C[p]") LUFE_AVR_ADD_BYTE(adc, 3, "%D[p]")
            "brcc   1f                                               \n"
            LUFE_AVR_ADD_BYTE(adc, 4, "r1") LUFE_AVR_ADD_BYTE(adc, 5, "r1")
            "1:                                                      \n"
            : [p] "=&r"(square), [sign] "=&r"(sign), "+m"(*sum)
            : [sum] "z"(sum), [x] "a"(x));
}

/* Adds twice the product in r1:r0 at bytes a and b, and carries into c. */
#define LUFE_AVR_ADD_TWICE(a, b, carries) \
    "add " a ", r0 \n adc " b ", r1 \n" carries "add " a ", r0 \n adc " b ", r1 \n" carries

LUFE_SHARED void lufe_add_square(lufe_wide_t *sum, uint32_t size)
{
    uint32_t low;
    uint16_t high;
    /* The top byte of `size` is zero, and serves to add carries. */
    __asm__("mul %A[x], %A[x] \n movw %A[low], r0  \n"
            "mul %B[x], %B[x] \n movw %C[low], r0  \n"
            "mul %C[x], %C[x] \n movw %A[high], r0 \n"
            "mul %A[x], %B[x] \n"
            LUFE_AVR_ADD_TWICE("%B[low]", "%C[low]",
                               "adc %D[low], %D[x] \n adc %A[high], %D[x] \n adc %B[high], %D[x] \n")
            "mul %A[x], %C[x] \n"
            LUFE_AVR_ADD_TWICE("%C[low]", "%D[low]", "adc %A[high], %D[x] \n adc %B[high], %D[x] \n")
            "mul %B[x], %C[x] \n"
            LUFE_AVR_ADD_TWICE("%D[low]", "%A[high]", "adc %B[high], %D[x] \n")
            "clr r1 \n"
            LUFE_AVR_ADD_WIDE("[low]", "%A[high]", "%B[high]")
            : [low] "=&r"(low), [high] "=&r"(high), "+m"(*sum)
            : [sum] "z"(sum), [x] "r"(size));
}

#define LUFE_AVR_ADD_NEXT(add, byte) "ld r0, Z+ \n" #add " %r[total]+" #byte ", r0 \n"

LUFE_SHARED int64_t lufe_wide_total(const lufe_wide_t *pieces, uint16_t n)
{
    int64_t total = 0;
    __asm__("   rjmp 2f \n"
            "1:" LUFE_AVR_ADD_NEXT(add, 0) LUFE_AVR_ADD_NEXT(adc, 1) LUFE_AVR_ADD_NEXT(adc, 2)
                 LUFE_AVR_ADD_NEXT(adc, 3) LUFE_AVR_ADD_NEXT(adc, 4) LUFE_AVR_ADD_NEXT(adc, 5)
            "2: sbiw %[n], 1 \n brcc 1b \n"
            : [total] "+&r"(total), [n] "+x"(n), "+z"(pieces)
            :
            : "memory");
    return total;
}

/* Passes a carry or a borrow from byte `first` of the total to its top. */
#define LUFE_AVR_CARRY(with, first) \
    ".irp c, 2, 3, 4, 5, 6, 7 \n .if \\c >= " first " \n" \
    #with " %r[total]+\\c, %[zero] \n .endif \n .endr \n"

LUFE_SHARED int64_t lufe_scatter(int64_t products, int32_t sum_x, int32_t sum_y, uint16_t n)
{
    __asm__(/* Times n, in place and from the top byte down. */
            "mul %r[total]+7, %A[n] \n mov %r[total]+7, r0                          \n"
            ".irp i, 6, 5, 4, 3, 2, 1, 0                                            \n"
            "   mul %r[total]+\\i, %B[n] \n add %r[total]+\\i+1, r0                 \n"
            "   .if \\i < 6 \n adc %r[total]+\\i+2, r1 \n .endif                    \n"
                LUFE_AVR_CARRY(adc, "\\i+3")
            "   mul %r[total]+\\i, %A[n] \n mov %r[total]+\\i, r0                   \n"
            "   add %r[total]+\\i+1, r1                                             \n"
                LUFE_AVR_CARRY(adc, "\\i+2")
            ".endr                                                                  \n"
            /* Less each byte of one sum times each byte of the other. */
            ".irp i, 0, 1, 2, 3 \n .irp j, 0, 1, 2, 3                               \n"
            "   mul %r[x]+\\i, %r[y]+\\j                                            \n"
            "   sub %r[total]+\\i+\\j, r0 \n sbc %r[total]+\\i+\\j+1, r1            \n"
                LUFE_AVR_CARRY(sbc, "\\i+\\j+2")
            ".endr \n .endr                                                         \n"
            /* That took a negative sum as 2^32 more than it is. */
            "   sbrs %D[x], 7 \n rjmp 1f                                            \n"
            "   add %r[total]+4, %A[y] \n adc %r[total]+5, %B[y]                    \n"
            "   adc %r[total]+6, %C[y] \n adc %r[total]+7, %D[y]                    \n"
            "1: sbrs %D[y], 7 \n rjmp 2f                                            \n"
            "   add %r[total]+4, %A[x] \n adc %r[total]+5, %B[x]                    \n"
            "   adc %r[total]+6, %C[x] \n adc %r[total]+7, %D[x]                    \n"
            "2: clr r1                                                              \n"
            : [total] "+&r"(products)
            : [x] "r"(sum_x), [y] "r"(sum_y), [n] "r"(n), [zero] "r"((uint8_t)0));
    return products;
}

#define LUFE_AVR_DOUBLE_REST "lsl %A[x] \n rol %B[x] \n rol %C[x] \n"

LUFE_SHARED uint32_t lufe_root32(uint32_t rest)
{
    uint16_t root = 0;
    uint8_t bit;
    __asm__(
        /* The high byte, by squaring each guess. That leaves 25 bits: the carry, then C:B:A. */
        "   ldi  %[bit], 0x80                           \n"
        "1: or   %B[root], %[bit]                       \n"
        "   mul  %B[root], %B[root]                     \n"
        "   cp   %C[x], r0 \n cpc %D[x], r1             \n"
        "   brsh 2f                                     \n"
        "   eor  %B[root], %[bit]                       \n"
        "2: lsr  %[bit]                                 \n"
        "   brne 1b                                     \n"
        "   mul  %B[root], %B[root]                     \n"
        "   sub  %C[x], r0 \n sbc %D[x], r1             \n"
        "   clr  r1                                     \n"
        "   lsr  %D[x]                                  \n"
        /* Seven more bits. The rest doubles each time, so a bit costs the root and half itself. */
        "   ldi  %[bit], 0x40                           \n"
        "3: or   %A[root], %[bit]                       \n"
        "   brcs 4f                                     \n"
        "   cp   %B[x], %A[root] \n cpc %C[x], %B[root] \n"
        "   brlo 5f                                     \n"
        "4: sub  %B[x], %A[root] \n sbc %C[x], %B[root] \n"
        "   add  %A[root], %[bit] \n add %A[root], %[bit] \n"
        "5: eor  %A[root], %[bit]                       \n"
        "   lsr  %[bit]                                 \n" LUFE_AVR_DOUBLE_REST
        "   cpse %[bit], r1                             \n"
        "   rjmp 3b                                     \n"
        /* The last bit, whose half lies in A. */
        "   brcs 6f                                     \n"
        "   cpi  %A[x], 0x80 \n cpc %B[x], %A[root] \n cpc %C[x], %B[root] \n"
        "   brlo 7f                                     \n"
        "6: subi %A[x], 0x80 \n sbc %B[x], %A[root] \n sbc %C[x], %B[root] \n"
        "   inc  %A[root]                               \n"
        /* `bit` becomes 1 if the rest passes the root. */
        "7:                                             \n" LUFE_AVR_DOUBLE_REST
        "   brcs 8f                                     \n"
        "   cp   %A[root], %B[x] \n cpc %B[root], %C[x] \n"
        "8: rol  %[bit]                                 \n"
        : [root] "+&r"(root), [bit] "=&d"(bit), [x] "+d"(rest));
    return (uint32_t)root + bit;
}

#endif
