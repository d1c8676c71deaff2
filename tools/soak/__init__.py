"""The long run of tests/drivers/soak.c."""
