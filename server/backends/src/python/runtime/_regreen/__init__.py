"""The part of regreen that runs inside a project's test process. It needs only the standard library."""
