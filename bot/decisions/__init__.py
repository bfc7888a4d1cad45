"""What people decide about failures: that an issue tracks them, or that they are set aside."""
