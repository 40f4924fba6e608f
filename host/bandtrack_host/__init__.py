"""The driver, the command line and reports."""
