; Tests, examples, fuzz targets, subtests, and the methods of testify suites.

((function_declaration name: (_) @title parameters: (_) @_parameters) @test
  (#match? @title "^(Test|Fuzz)($|[^a-z])")
  (#match? @_parameters "\\*\\s*(\\w+\\.)?[TF]\\s*,?\\s*\\)$"))
((function_declaration name: (_) @title parameters: (_) @_parameters body: (_) @_body) @test
  (#match? @title "^Example($|[^a-z])")
  (#eq? @_parameters "()")
  (#match? @_body "(?i)//\\s*(unordered )?output:"))
((method_declaration
  receiver: (parameter_list (parameter_declaration type: [(type_identifier) @within (pointer_type (_) @within)]))
  name: (_) @title
  parameters: (_) @_parameters) @test
  (#match? @title "^Test($|[^a-z])")
  (#eq? @_parameters "()"))

((call_expression
  function: (selector_expression field: (_) @_method)
  arguments: (argument_list . (_) @title . (_) .)) @subtest
  (#eq? @_method "Run"))
