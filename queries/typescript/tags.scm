; What TypeScript adds to javascript/tags.scm.

[(function_signature) (method_signature) (abstract_method_signature) (function_type) (call_signature)] @scope.function
[(type_alias_declaration type_parameters: (_)) (object_type)] @scope.block

(abstract_class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name body: (_) @scope.class) @definition.class
(enum_declaration name: (_) @name body: (_) @scope.class) @definition.class
(type_alias_declaration name: (_) @name value: (object_type) @scope.class) @definition.class
(type_alias_declaration name: (_) @name value: (_) @value) @definition.type
(internal_module name: (identifier) @name body: (_) @scope.module) @definition.module
(enum_body name: (_) @definition.variable)
(enum_assignment name: (_) @name) @definition.variable
(class_declaration name: (_) @name (class_heritage [(extends_clause value: (_) @base) (implements_clause (_) @base)]))
(abstract_class_declaration name: (_) @name (class_heritage [(extends_clause value: (_) @base) (implements_clause (_) @base)]))
(interface_declaration name: (_) @name (extends_type_clause type: (_) @base))

(function_signature name: (_) @name return_type: (_)? @type) @definition.function
(method_signature name: (_) @name return_type: (_)? @type) @definition.function @member_only
(abstract_method_signature name: (_) @name return_type: (_)? @type) @definition.function
(property_signature name: (_) @name type: (_)? @type) @definition.variable @member_only
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @definition.function
(public_field_definition name: (_) @name type: (_)? @type value: (_)? @value) @definition.variable
(function_declaration name: (_) @name return_type: (_) @type)
(method_definition name: (_) @name return_type: (_) @type)
(variable_declarator name: (identifier) @name type: (_) @type)
(variable_declarator name: (identifier) @name value: (arrow_function return_type: (_) @type))

(required_parameter ["readonly" (accessibility_modifier)] pattern: (identifier) @name) @definition.parameter @also_field
(required_parameter pattern: (identifier) @name type: (_)? @type) @definition.parameter
(optional_parameter pattern: (identifier) @name type: (_)? @type) @definition.parameter
(type_parameter name: (_) @definition.parameter)

(type_identifier) @reference
(this_type) @this
(nested_type_identifier module: (_) @receiver name: (_) @name) @member
(nested_identifier object: (_) @receiver property: (_) @name) @member
(type_annotation (_) @inner) @same
(non_null_expression (_) @inner) @same
(satisfies_expression . (_) @inner) @same
(as_expression . (_) (_) @inner) @instance
(union_type . (_) @inner (_) @other) @either
(array_type (_) @inner) @many
(predefined_type) @foreign
(generic_type name: (_) @inner type_arguments: (type_arguments . (_) @other)) @generic
