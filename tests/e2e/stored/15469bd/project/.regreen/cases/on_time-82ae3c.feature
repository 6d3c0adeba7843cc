Feature: On time
  A book that is on time costs nothing.

  Scenario: fine(0)
    Given `from fines import fine`
    When I call `fine(0)`
    Then it returns `0`

# regreen-revision: dbb79b4f 97f08fe8
# + ## on-time: On time
# +
# + - Scope: `fine`
# +
# + A book that is on time costs nothing.

# regreen-case: 1 pending
