; The captures are explained in docs/architecture.md.

; Scopes.

[(func_literal) (function_type)] @scope.function
[(block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement) (expression_case)
 (type_case) (communication_case) (struct_type) (interface_type)] @scope.block

; Definitions.

(package_clause (_) @package)
(import_spec) @custom

(function_declaration name: (_) @name) @definition.function @scope.function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @extended)) name: (_) @name) @definition.function @scope.function
(method_elem name: (_) @name) @definition.function @scope.function @member_only
(function_declaration
  name: (_) @name
  result: [(parameter_list . (_ type: (_) @type))
           [(type_identifier) (pointer_type) (qualified_type) (generic_type) (slice_type) (map_type)] @type])
(method_declaration
  name: (_) @name
  result: [(parameter_list . (_ type: (_) @type))
           [(type_identifier) (pointer_type) (qualified_type) (generic_type) (slice_type) (map_type)] @type])
(method_elem
  name: (_) @name
  result: [(parameter_list . (_ type: (_) @type))
           [(type_identifier) (pointer_type) (qualified_type) (generic_type) (slice_type) (map_type)] @type])
(type_spec name: (_) @name type: [(struct_type) (interface_type)] @scope.class)
(type_spec name: (_) @name) @definition.class
(type_alias name: (_) @name type: (_) @value) @definition.type
(type_spec name: (_) @name type: (struct_type (field_declaration_list (field_declaration !name type: (_) @base))))
(type_spec name: (_) @name type: (interface_type (type_elem (_) @base)))
(field_declaration name: (_) @name type: (_) @type) @definition.variable @member_only
(const_spec (identifier) @name type: (_)? @type) @definition.variable
(var_spec (identifier) @name type: (_)? @type) @definition.variable
(var_spec . name: (_) @name value: (expression_list . (_) @value))

(parameter_declaration (identifier) @name type: (_) @type) @definition.parameter
(variadic_parameter_declaration name: (_) @definition.parameter)
(type_parameter_declaration (identifier) @definition.parameter)
(short_var_declaration left: (expression_list (identifier) @name)) @definition.variable
(short_var_declaration left: (expression_list . (identifier) @name) right: (expression_list . (_) @value))
(range_clause left: (expression_list (identifier) @name) ":=") @definition.variable
(range_clause left: (expression_list (_) . (identifier) @name) right: (_) @elements)
(receive_statement left: (expression_list (identifier) @name) ":=") @definition.variable
(type_switch_statement alias: (expression_list (identifier) @definition.variable))

; Expressions.

[(identifier) (type_identifier) (package_identifier)] @reference
(selector_expression operand: (_) @receiver field: (_) @name) @member
(qualified_type package: (_) @receiver name: (_) @name) @member
(composite_literal
  type: [(type_identifier) (qualified_type) (generic_type)] @receiver
  body: (literal_value (keyed_element key: (literal_element (identifier) @member))))
; No type says which interfaces it satisfies, so an interface's method is guessed to lead to its namesakes.
(method_elem name: (_) @member)
((call_expression function: (identifier) @_callee arguments: (argument_list . (_) @inner)) @instance (#eq? @_callee "new"))
(call_expression function: (_) @inner) @call
(composite_literal type: (_) @inner) @instance
(type_assertion_expression type: (_) @inner) @instance
(unary_expression operand: (_) @inner) @same
(parenthesized_expression (_) @inner) @same
(pointer_type (_) @inner) @same
(generic_type type: (_) @inner) @same
(slice_type element: (_) @inner) @many
(map_type value: (_) @inner) @many
(index_expression operand: (_) @inner index: (_) @other) @generic
