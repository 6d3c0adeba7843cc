; What TypeScript's grammar spells differently.

(class_declaration name: (_) @name (class_heritage (_) @base))
(variable_declarator name: (identifier) @name value: (class (class_heritage (_) @base)))
(field_definition property: (_) @name value: [(arrow_function) (function_expression)]) @definition.function
(field_definition property: (_) @name value: (_)? @value) @definition.variable
(formal_parameters (identifier) @definition.parameter)
