/* Its calls are in freertos/FreeRTOS.h. */
