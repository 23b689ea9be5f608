/* A typed line of numbers, answered in words. Each number is converted as it ends, so
 * a line of any length needs no room of its own. */
#include "lufe_front.h"

static const char error_count[] LUFE_FLASH = "error: expected # values, got #";
static const char error_number[] LUFE_FLASH = "error: value # is not a number";

static void send_newline(void)
{
    lufe_port_send('\r');
    lufe_port_send('\n');
}

static void send_number(uint16_t number)
{
    uint16_t unit = 1;
    while (number / unit >= 10)
        unit *= 10;
    for (; unit > 0; unit /= 10)
        lufe_port_send((uint8_t)('0' + number / unit % 10));
}

/* Sends a message from flash, with the numbers in place of its # signs. */
static void send_error(const char *message, uint16_t first, uint16_t second)
{
    for (uint8_t character; (character = lufe_flash_u8(message++)) != '\0';) {
        if (character == '#') {
            send_number(first);
            first = second;
        } else {
            lufe_port_send(character);
        }
    }
    send_newline();
}

static void take_line(lufe_link_t *link)
{
    lufe_settle(link);
    if (!lufe_front_take_line(link))
        return;
    lufe_type_answer(lufe_front_answer(link));
    send_newline();
}

static void end_value(lufe_link_t *link)
{
    lufe_line_t *line = &link->line;
    float spare;
    float *value = line->count < MODEL_N_VALUES ? &lufe_link_values(link)[line->count] : &spare;
    if (line->count < UINT16_MAX)
        line->count++;
    if (!lufe_decimal_finish(&line->number, value) && line->first_bad == 0)
        line->first_bad = line->count;
    line->filled = true;
}

static void end_line(lufe_link_t *link)
{
    lufe_line_t *line = &link->line;
    if (line->first_bad != 0)
        send_error(error_number, line->first_bad, 0);
    else if (line->count == MODEL_N_VALUES)
        take_line(link);
    else if (line->count != 0)
        send_error(error_count, MODEL_N_VALUES, line->count);
    else
        lufe_front_blank_line(link);
    lufe_text_discard(line);
}

void lufe_text_discard(lufe_line_t *line)
{
    lufe_decimal_clear(&line->number);
    line->count = line->first_bad = 0;
    line->filled = false;
}

void lufe_text_receive(lufe_link_t *link, uint8_t character)
{
    lufe_line_t *line = &link->line;
    bool ends_line = character == '\r' || (character == '\n' && !line->after_cr);
    bool is_space = character == ' ' || (character >= '\t' && character <= '\r');
    line->after_cr = character == '\r';

    if (!is_space && character != ',') {
        lufe_decimal_add(&line->number, character);
        return;
    }
    /* Nothing between two commas is a missing value. */
    if (line->number.length > 0 || (character == ',' && !line->filled))
        end_value(link);
    if (character == ',')
        line->filled = false;
    if (ends_line)
        end_line(link);
}
