Feature: What test_five expects of may_borrow
  The test expects that may_borrow(5) is false (line 9 of tests/test_loans.py), but it returns True.
  What mends it: Replace `<=` with `<` in may_borrow.

  # regreen-spec: 1
  # test: tests/test_loans.py::test_five

  Background:
    Given `from loans import may_borrow`

  @reproduces
  Scenario: may_borrow(5) is false
    When I call `may_borrow(5)`
    Then `not result` holds

  @preserves
  Scenario: may_borrow(4) is true
    When I call `may_borrow(4)`
    Then `result` holds
