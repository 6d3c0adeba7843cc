; JUnit 3, 4 and 5.

((method_declaration (modifiers (_ name: (_) @_annotation)) name: (_) @title) @test
  (#match? @_annotation "(^|\\.)Test$"))
((method_declaration (modifiers (_ name: (_) @_annotation)) name: (_) @title) @test @parametrised
  (#match? @_annotation "(^|\\.)(ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Theory)$"))
((class_declaration
  superclass: (_) @_base
  body: (class_body (method_declaration type: (void_type) name: (_) @title) @test))
  (#match? @_base "TestCase$")
  (#match? @title "^test"))

((class_declaration (modifiers (annotation) @_annotation) name: (_) @title) @parametrised
  (#match? @_annotation "Parameterized"))
(class_declaration name: (_) @title) @suite
(interface_declaration name: (_) @title) @suite
