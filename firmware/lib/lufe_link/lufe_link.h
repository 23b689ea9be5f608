/* The serial loop, with no hardware in it: framed requests from a program, and lines of numbers
 * from a person. docs/protocol.md gives the bytes. It serves the model in model.h. */
#ifndef LUFE_LINK_H
#define LUFE_LINK_H

#include <stdbool.h>
#include <stdint.h>

#include "lufe_decimal.h"
#include "model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An updatable or adaptable model needs a storage. The last update comes first, with the start of
 * the hash that the firmware was built with, and then what has been learnt. */
#define LUFE_LINK_TAG_SIZE 8
#ifdef MODEL_UPDATE_SIZE
#define LUFE_LINK_LEARNT_AT (MODEL_UPDATE_SIZE + LUFE_LINK_TAG_SIZE)
#else
#define LUFE_LINK_LEARNT_AT 0
#endif
#ifdef MODEL_STORE_SIZE
#define LUFE_LINK_STORAGE (LUFE_LINK_LEARNT_AT + MODEL_STORE_SIZE)
#else
#define LUFE_LINK_STORAGE LUFE_LINK_LEARNT_AT
#endif

/* Four floats at least, so that a later host's longer greeting still fits; more for a PIECE. */
#define LUFE_LINK_LEAST_ROOM (LUFE_LINK_STORAGE ? 8 : 4)
#define LUFE_LINK_ROOM (MODEL_N_VALUES < LUFE_LINK_LEAST_ROOM ? LUFE_LINK_LEAST_ROOM : MODEL_N_VALUES)

/* What has been typed since the last end of line. */
typedef struct {
    lufe_decimal_t number;
    uint16_t count;     /* values so far; stops at UINT16_MAX */
    uint16_t first_bad; /* the place, from 1, of the first that is no number; or 0 */
    bool filled;        /* a value has come since the last comma */
    bool after_cr;      /* so that CRLF ends one line, not two */
} lufe_line_t;

/* Starts as all zeros, as a static variable does. */
typedef struct {
    uint32_t session; /* the host's token; 0 until a host greets, and after a typed sample */
#ifdef MODEL_WINDOW
    uint16_t next; /* the sequence number of the sample that is due */
    bool complete; /* the last sample completed a window */
#endif
#ifdef MODEL_EVENTS
    struct {
        model_result_t result;
        uint32_t micros;
        uint16_t count;    /* of events in this session; may wrap round */
        uint16_t sequence; /* of the sample that completed it */
        bool is_kept;
    } event; /* the latest, which a host may ask for again after further samples */
#endif
#if LUFE_LINK_STORAGE
    struct {
        uint8_t *bytes; /* the model's own RAM, or NULL if no record is arriving */
        size_t room;
        uint8_t kind;
        uint8_t status; /* of the last that ended, for a host that asks again */
        bool lasts;
    } record;
    bool is_settled; /* the model is as the storage has it */
#endif
    uint16_t length; /* bytes of the frame so far; one more than fits means too many */
    bool in_frame;
    bool escaped;
    lufe_line_t line;
    /* A frame is stored from bytes[1], which lines its body up with values[1]. A typed line
     * fills the same values. The last four bytes take the checksum. */
    union {
        uint8_t bytes[4 * (LUFE_LINK_ROOM + 2)];
        float values[LUFE_LINK_ROOM + 2];
    } buffer;
} lufe_link_t;

/* Takes one received byte, whatever it is. Any reply is sent before this returns. */
void lufe_link_receive(lufe_link_t *link, uint8_t byte);

/* The main program supplies these three. */
void lufe_port_send(uint8_t byte);
uint32_t lufe_port_micros(void);  /* may wrap round */
uint16_t lufe_port_backlog(void); /* received bytes that can wait unread without being lost */

/* And these three, if LUFE_LINK_STORAGE is not 0, for that many bytes. */
uint8_t lufe_port_read(size_t address);
void lufe_port_write(size_t address, uint8_t byte);
bool lufe_port_commit(void); /* follows the writes, and returns whether they will outlast a reset */

#ifdef __cplusplus
}
#endif
#endif
