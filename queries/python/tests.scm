; Tests and their groups, by the default naming rules of pytest and unittest.

((function_definition name: (identifier) @name) @test
  (#match? @name "^test"))

((class_definition name: (identifier) @name) @group
  (#match? @name "^Test"))

((class_definition name: (identifier) @name superclasses: (argument_list) @bases) @group
  (#match? @bases "TestCase"))
