Feature: No cap
  A fine has no upper limit.

  Scenario: fine(40)
    Given `from fines import fine`
    When I call `fine(40)`
    Then it returns `800`
    But not `0`

# regreen-revision: fcd67215 7c26e5d8
# + ## no-cap: No cap
# +
# + - Scope: `fine`
# +
# + A fine has no upper limit.

# regreen-case: 1 approved 388e15adf540720a at 2026-12-30T08:05:49.984Z by Librarian
