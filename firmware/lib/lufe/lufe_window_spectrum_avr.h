/* lufe_transform on AVR's 8 x 8 multiplier, at 49 cycles a pair. X walks the pairs in RAM. */
#ifndef LUFE_WINDOW_SPECTRUM_AVR_H
#define LUFE_WINDOW_SPECTRUM_AVR_H

/* Adds the next sample, times the cosine at Z, to a 32-bit sum. A product's sign is in carry. */
#define LUFE_AVR_ADD_WEIGHTED(sum) \
    "lpm %[w], Z+ \n ld %[x], X+ \n mulsu %[w], %[x] \n sbc %[x], %[x] \n" \
    "add %A" sum ", r0 \n adc %B" sum ", r1 \n adc %C" sum ", %[x] \n adc %D" sum ", %[x] \n" \
    "ld %[x], X+ \n muls %[w], %[x] \n sbc %[x], %[x] \n" \
    "add %B" sum ", r0 \n adc %C" sum ", r1 \n adc %D" sum ", %[x] \n"

LUFE_SHARED void lufe_transform(lufe_taper_t *parts, const int16_t *pairs, uint8_t n, uint8_t step)
{
    int32_t real = 0, imaginary = 0;
    uint8_t angle = 0, w, x;
    const int8_t *cosine;
    __asm__("1: mov  r30, %[angle]               \n"
            "   clr  r31                         \n"
            "   subi r30, lo8(-(%[table]))       \n"
            "   sbci r31, hi8(-(%[table]))       \n" LUFE_AVR_ADD_WEIGHTED("[re]")
            "   adiw r30, 63                     \n" LUFE_AVR_ADD_WEIGHTED("[im]")
            "   add  %[angle], %[step]           \n"
            "   dec  %[n]                        \n"
            "   brne 1b                          \n"
            "   clr  r1                          \n"
            : [re] "+&r"(real), [im] "+&r"(imaginary), [angle] "+&r"(angle), [n] "+&r"(n),
              [w] "=&a"(w), [x] "=&a"(x), "+x"(pairs), "=&z"(cosine)
            : [step] "r"(step), [table] "i"(lufe_cosines)
            : "memory");
    lufe_taper(&parts[0], real);
    lufe_taper(&parts[1], imaginary);
}

#endif
