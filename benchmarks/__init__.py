"""Long measurements, behind `make bench` and `make calibrate`."""
