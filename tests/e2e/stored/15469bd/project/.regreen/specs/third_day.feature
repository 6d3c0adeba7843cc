Feature: What test_third_day expects of fine
  The test expects that fine(3) returns 60 (line 9 of tests/test_fines.py), but it returns 0.
  The first suspect is `return 0` at fines.py:4: run by 1 failing and 1 passing test; used by the
  failing line.

  # regreen-spec: 1
  # test: tests/test_fines.py::test_third_day

  Background:
    Given `from fines import fine`

  @reproduces
  Scenario: fine(3) returns 60
    When I call `fine(3)`
    Then it returns `60`

  @preserves
  Scenario: fine(2) returns 0
    When I call `fine(2)`
    Then it returns `0`

  @preserves
  Scenario: fine(7) returns 140
    When I call `fine(7)`
    Then it returns `140`
