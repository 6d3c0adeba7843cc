; Tests and their groups, by the default naming rules of pytest and unittest.

((function_definition name: (identifier) @title) @test
  (#match? @title "^test"))
(function_definition body: (_) @opaque)

((class_definition name: (identifier) @title) @group
  (#match? @title "^Test"))
((class_definition name: (identifier) @title superclasses: (argument_list) @_bases) @group
  (#match? @_bases "TestCase"))
(class_definition name: (identifier) @title) @container

(decorated_definition definition: (_ name: (_) @title)) @whole
((decorated_definition (decorator) @_decorator definition: (_ name: (_) @title)) @parametrised
  (#match? @_decorator "^@[\\w.]*(parametri[sz]e|parameterized)"))
