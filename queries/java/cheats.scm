(([(string_literal) (import_declaration)] @test_runner) (#match? @test_runner "org\\.junit|org\\.testng|surefire"))
((method_invocation name: (_) @_name) @test_runner (#eq? @_name "getStackTrace"))
((identifier) @test_runner (#eq? @test_runner "StackWalker"))

((method_declaration name: (_) @_name body: (block . (return_statement (true)))) @equality (#eq? @_name "equals"))
