"""Specs: finding out what the tests expect, compiling scenarios to tests, and asking a reference."""
