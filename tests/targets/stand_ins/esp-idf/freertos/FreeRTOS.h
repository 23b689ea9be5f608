/* The calls of ESP-IDF that the exported example may use, on a clock that only they move. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct task *TaskHandle_t;
typedef struct timer *esp_timer_handle_t;
typedef struct {
    void (*callback)(void *);
    void *arg;
} esp_timer_create_args_t;

#ifndef SLOW_TURN
#define SLOW_TURN 25000
#endif

#define pdFALSE 0
#define pdTRUE 1
#define portMAX_DELAY UINT32_MAX
#define ESP_ERROR_CHECK(call) ((call) ? abort() : (void)0)

static struct task { uint32_t notices; } main_task;
static struct timer { esp_timer_create_args_t settings; uint64_t period, due; } only_timer;

static TaskHandle_t xTaskGetCurrentTaskHandle(void) { return &main_task; }
static void xTaskNotifyGive(TaskHandle_t task) { task->notices++; }

static int esp_timer_create(const esp_timer_create_args_t *settings, esp_timer_handle_t *timer)
{
    only_timer.settings = *settings;
    *timer = &only_timer;
    return 0;
}

static int esp_timer_start_periodic(esp_timer_handle_t timer, uint64_t period)
{
    timer->period = timer->due = period;
    return 0;
}

/* Each turn of the loop takes 1 ms, and every tenth is slow. The hundredth prints the time. */
static uint32_t ulTaskNotifyTake(int clear, uint32_t ticks)
{
    static uint64_t now, turns;
    uint32_t notices;
    if (!only_timer.period || ticks != portMAX_DELAY) abort();
    now += ++turns % 10 == 1 ? SLOW_TURN : 1000;
    while (only_timer.due <= now || !main_task.notices) {
        if (only_timer.due > now) now = only_timer.due;
        only_timer.due += only_timer.period;
        only_timer.settings.callback(only_timer.settings.arg);
    }
    notices = main_task.notices;
    main_task.notices = clear ? 0 : notices - 1;
    if (turns == 100) {
        fprintf(stderr, "%lu", (unsigned long)now);
        exit(0);
    }
    return notices;
}

void app_main(void);

int main(void) { app_main(); }
