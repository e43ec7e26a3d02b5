"""Arguments and display. Only this package prints or exits."""
