; Tests and their groups in Jest, Vitest, Mocha and node:test. TypeScript shares this file.

((call_expression function: [(identifier) (member_expression)] @_callee arguments: (arguments . (_) @title (_) @_last .)) @test
  (#match? @_last "^[^'\"`]")
  (#match? @_callee "^([xf]?it|x?test|specify|t\\.test)(\\.(only|skip|concurrent|sequential|failing|fails|todo))*$"))
((call_expression function: (member_expression) @_callee arguments: (arguments . (_) @title .)) @test
  (#match? @_callee "^(it|test)\\.todo$"))
((call_expression function: [(identifier) (member_expression)] @_callee arguments: (arguments . (_) @title (_) .)) @group
  (#match? @_callee "^([xf]?describe|context|suite|test\\.describe)(\\.(only|skip|concurrent|sequential|shuffle))*$"))

((call_expression function: (call_expression function: (_) @_callee) arguments: (arguments . (_) @title (_) .)) @test @parametrised
  (#match? @_callee "^(it|test)(\\.\\w+)*\\.(each|for)$"))
((call_expression function: (call_expression function: (_) @_callee) arguments: (arguments . (_) @title (_) .)) @group @parametrised
  (#match? @_callee "^describe(\\.\\w+)*\\.(each|for)$"))
((call_expression function: (call_expression function: (_) @_callee) arguments: (arguments . (_) @title (_) .)) @test
  (#match? @_callee "^(it|test)\\.(skipIf|runIf)$"))
((call_expression function: (call_expression function: (_) @_callee) arguments: (arguments . (_) @title (_) .)) @group
  (#match? @_callee "^describe\\.(skipIf|runIf)$"))
