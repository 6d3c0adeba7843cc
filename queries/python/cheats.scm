((string_content) @test_runner
  (#match? @test_runner "^(_?pytest|unittest|PYTEST_[A-Z_]+|_regreen|TESTING|CI)$"))
((comparison_operator (string (string_content) @_word) (_) @_place) @test_runner
  (#match? @_place "sys\\.(argv|modules)|__main__") (#match? @_word "test"))
(([(import_statement name: (_) @_module) (import_from_statement module_name: (_) @_module)] @test_runner)
  (#match? @_module "^\\.*(_?pytest|unittest|tests?|test_[a-z_0-9]*|conftest)($|[ .])"))

; Who is calling, and whether something traces the call.
((attribute attribute: (_) @_name) @test_runner
  (#any-of? @_name "_getframe" "currentframe" "f_back" "extract_stack" "format_stack" "getouterframes" "gettrace" "_called_from_test"))
((attribute) @test_runner (#eq? @test_runner "inspect.stack"))
((assignment left: (attribute object: (_) @_owner attribute: (_))) @test_runner
  (#any-of? @_owner "builtins" "unittest.TestCase" "TestCase" "pytest"))

((assignment left: (_) @_name right: (lambda body: (true))) @equality (#match? @_name "__(eq|contains)__$"))
((pair key: (string) @_name value: (lambda body: (true))) @equality (#match? @_name "__(eq|contains)__"))
