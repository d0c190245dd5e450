"""Each device's wire format and driver."""
