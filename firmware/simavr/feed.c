#include "feed.h"

#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static avr_t *avr;
static double rate;
static unsigned long n_columns, n_rows;
static int32_t *counts;
static bool started;
static avr_cycle_count_t start;

void feed_attach(avr_t *chip, const char *path)
{
    char sensor[16];
    FILE *file = fopen(path, "r");
    if (!file) err(1, "%s", path);
    if (fscanf(file, "%15s %lf %lu %lu", sensor, &rate, &n_columns, &n_rows) != 4 || !n_rows)
        errx(1, "%s is damaged", path);
    if (!(counts = calloc(n_rows * n_columns, sizeof *counts))) err(1, "%s", path);
    for (unsigned long i = 0; i < n_rows * n_columns; i++) {
        if (fscanf(file, "%" SCNd32, &counts[i]) != 1) errx(1, "%s is damaged", path);
    }
    fclose(file);
    avr = chip;
    if (strcmp(sensor, "pins"))
        mpu6050_attach(avr);
    else
        pins_attach(avr, (unsigned)n_columns);
}

void feed_rewind(void)
{
    started = false;
    mpu6050_power_on();
}

void feed_start(void)
{
    if (!started) start = avr->cycle;
    started = true;
}

/* A row changes halfway between two readings, so a sketch at the same rate meets each row once. */
unsigned long feed_now(void)
{
    const double row = started ? (double)(avr->cycle - start) / avr->frequency * rate + 0.5 : 0;
    return row < n_rows ? (unsigned long)row : n_rows - 1;
}

const int32_t *feed_row(unsigned long row)
{
    return &counts[row * n_columns];
}
