const { configs } = require('@eslint/js')

const globals = Object.fromEntries(['Buffer', 'process', '__dirname'].map((name) => [name, 'readonly']))

module.exports = [{ files: ['**/*.cjs'], languageOptions: { globals }, rules: configs.recommended.rules }]
