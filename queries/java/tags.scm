; The captures are explained in docs/architecture.md.

; Scopes.

[(block) (lambda_expression) (for_statement) (enhanced_for_statement) (catch_clause) (try_with_resources_statement)
 (switch_block)] @scope.block
(object_creation_expression (class_body) @scope.class)
(enum_constant body: (_) @scope.class)

; Definitions.

(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration) @custom

(class_declaration name: (_) @name body: (_) @body) @definition.class @scope.class
(enum_declaration name: (_) @name body: (_) @body) @definition.class @scope.class
(record_declaration name: (_) @name body: (_) @body) @definition.class @scope.class
(annotation_type_declaration name: (_) @name) @definition.class @scope.class
(interface_declaration name: (_) @name body: (_) @body) @definition.class @scope.class @abstract
(class_declaration (modifiers "abstract") name: (_) @name) @abstract
(class_declaration name: (_) @name superclass: (superclass (_) @base))
(class_declaration name: (_) @name interfaces: (super_interfaces (type_list (_) @base)))
(enum_declaration name: (_) @name interfaces: (super_interfaces (type_list (_) @base)))
(record_declaration name: (_) @name interfaces: (super_interfaces (type_list (_) @base)))
(interface_declaration name: (_) @name (extends_interfaces (type_list (_) @base)))

(method_declaration type: (_) @type name: (_) @name) @definition.function @scope.function
(constructor_declaration name: (_) @name) @definition.constructor @scope.function
(compact_constructor_declaration name: (_) @name) @definition.constructor @scope.function
(annotation_type_element_declaration name: (_) @name) @definition.function
(field_declaration type: (_) @type declarator: (_ name: (_) @name)) @definition.variable
(constant_declaration type: (_) @type declarator: (_ name: (_) @name)) @definition.variable
(enum_constant name: (_) @name) @definition.variable
(record_declaration parameters: (formal_parameters (formal_parameter name: (_) @name) @definition.variable))

(type_parameter . (type_identifier) @definition.parameter)
(formal_parameter type: (_) @type name: (_) @name) @definition.parameter
(spread_parameter (variable_declarator name: (_) @definition.parameter))
(catch_formal_parameter (catch_type . (_) @type) name: (_) @name) @definition.parameter
(lambda_expression parameters: (identifier) @definition.parameter)
(inferred_parameters (identifier) @definition.parameter)
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @name value: (_)? @value) @definition.variable)
(enhanced_for_statement type: (_) @type name: (_) @definition.variable value: (_) @elements)
(resource type: (_) @type name: (_) @name value: (_) @value) @definition.variable
(instanceof_expression right: (_) @type name: (_) @definition.variable)
(type_pattern . (_) @type (identifier) @definition.variable)

[(break_statement) (continue_statement)] @ignored
(labeled_statement . (identifier) @ignored)
(element_value_pair key: (_) @ignored)

; Expressions. A method call is one node, so its name stands for the method.

((type_identifier) @ignored (#eq? @ignored "var"))
[(identifier) (type_identifier)] @reference
(this) @this
(super) @super
(field_access object: (_) @receiver field: (identifier) @name) @member
(scoped_identifier scope: (_) @receiver name: (_) @name) @member
(scoped_type_identifier . (_) @receiver (type_identifier) @name .) @member
(method_invocation object: (_) @receiver name: (_) @member)
(method_invocation name: (_) @inner) @call
(method_reference . (_) @receiver (identifier) @member @inner .) @call
(object_creation_expression type: (_) @inner) @construction
(cast_expression type: (_) @inner) @instance
(parenthesized_expression (_) @inner) @same
(ternary_expression consequence: (_) @inner alternative: (_) @other) @either
(array_type element: (_) @inner) @many
(array_access array: (_) @inner index: (_) @other) @generic
(generic_type . (_) @inner (type_arguments . (_) @other)) @generic
(generic_type . (_) @inner) @same
(method_invocation object: (string_literal) @foreign)
