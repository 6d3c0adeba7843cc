((property_identifier) @test_runner (#any-of? @test_runner "JEST_WORKER_ID" "VITEST" "NODE_TEST_CONTEXT" "vitest"))
((binary_expression left: (_) @_left right: (string (string_fragment) @_right)) @test_runner
  (#eq? @_right "test") (#match? @_left "NODE_ENV"))
((unary_expression argument: (identifier) @_name) @test_runner (#any-of? @_name "jest" "describe" "expect" "vi"))

((method_definition name: (_) @_name body: (statement_block . (return_statement (true)))) @equality
  (#any-of? @_name "equals" "isEqual" "asymmetricMatch"))
