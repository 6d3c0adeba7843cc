((macro_invocation macro: (_) @_name (token_tree) @_condition) @test_runner (#eq? @_name "cfg") (#match? @_condition "[(, ]test[), ]"))
((attribute_item) @test_runner (#match? @test_runner "^#\\[cfg\\((not\\()?test\\)"))

((function_item name: (_) @_name body: (block . (boolean_literal) @_value)) @equality (#eq? @_name "eq") (#eq? @_value "true"))
