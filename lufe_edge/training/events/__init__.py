"""Training on events: a trigger is learned, and then the windows that the device will see."""
