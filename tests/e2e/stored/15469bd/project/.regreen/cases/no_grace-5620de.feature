Feature: No grace
  The first day costs too.

  Scenario: fine(1)
    Given `from fines import fine`
    When I call `fine(1)`
    Then it returns `20`

# regreen-revision: e0ab7f9e f084a880
# + ## no-grace: No grace
# +
# + - Scope: `fine`
# +
# + The first day costs too.

# regreen-case: 1 rejected 6d44d4bb375ae354 at 2026-12-30T08:05:50.035Z by Librarian
