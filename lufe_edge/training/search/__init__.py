"""Finding the best recipe that fits a budget. Nothing here knows what the task is."""
