"""The lab launcher, stored notebooks, courses and marking."""
