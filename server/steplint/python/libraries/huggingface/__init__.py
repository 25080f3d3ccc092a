"""Models of arguments classes, Trainers, models and devices."""
