/* How a program talks to batch.c. It reads and writes its files through GPIOR1, writes these
 * commands to GPIOR0, and reads a command's figure from GPIOR2, highest byte first. */
#ifndef BATCH_H
#define BATCH_H

enum {
    BATCH_START, /* start the clock, and watch the stack */
    BATCH_STOP,  /* the figure is the cycles since then */
    BATCH_STACK, /* the figure is the deepest that any timed call has gone, in bytes */
    BATCH_EXIT
};

#endif
