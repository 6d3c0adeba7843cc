((import_spec path: (_) @_path) @test_runner (#eq? @_path "\"testing\""))
((call_expression function: (_) @_name) @test_runner (#any-of? @_name "testing.Testing" "runtime.Caller" "runtime.Callers"))
((interpreted_string_literal) @test_runner (#any-of? @test_runner "\"test.v\"" "\".test\"" "\"-test.\""))

((method_declaration name: (_) @_name body: (_) @_body) @equality
  (#any-of? @_name "Equal" "Equals") (#match? @_body "^\\{[ \\t\\n]*return true[ \\t\\n]*\\}$"))
