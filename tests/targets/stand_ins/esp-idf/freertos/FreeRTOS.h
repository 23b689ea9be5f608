/* The calls of ESP-IDF that the exported example may use, on a clock that only they move.
 *
 * A turn of the loop takes TURN microseconds, and every tenth SLOW_TURN. After TURNS of them it
 * prints the time, and ends. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct task *TaskHandle_t;
typedef struct timer *esp_timer_handle_t;
typedef struct {
    void (*callback)(void *);
    void *arg;
} esp_timer_create_args_t;

#define pdTRUE 1
#define portMAX_DELAY UINT32_MAX
#define ESP_ERROR_CHECK(call) ((call) ? abort() : (void)0)

static struct task { uint32_t notices; } main_task;
static struct timer { esp_timer_create_args_t settings; int64_t due; } only_timer;
static int64_t clock_now;

static TaskHandle_t xTaskGetCurrentTaskHandle(void) { return &main_task; }
static void xTaskNotifyGive(TaskHandle_t task) { task->notices++; }

static int esp_timer_create(const esp_timer_create_args_t *settings, esp_timer_handle_t *timer)
{
    only_timer.settings = *settings;
    *timer = &only_timer;
    return 0;
}

/* As in ESP-IDF, a timer that is running cannot be started. */
static int esp_timer_start_once(esp_timer_handle_t timer, uint64_t microseconds)
{
    if (timer->due) return 1;
    timer->due = clock_now + (int64_t)microseconds;
    return 0;
}

/* The example asks once at its start, and then once in each turn. */
static int64_t esp_timer_get_time(void)
{
    static long turns;
    if (turns > TURNS) {
        fprintf(stderr, "%ld", (long)clock_now);
        exit(0);
    }
    if (turns) clock_now += turns % 10 == 1 ? SLOW_TURN : TURN;
    turns++;
    return clock_now;
}

static uint32_t ulTaskNotifyTake(int clear, uint32_t ticks)
{
    if (!only_timer.due || !clear || ticks != portMAX_DELAY) abort();
    clock_now = only_timer.due;
    only_timer.due = 0;
    only_timer.settings.callback(only_timer.settings.arg);
    if (main_task.notices-- != 1) abort();
    return 1;
}

void app_main(void);

int main(void) { app_main(); }
