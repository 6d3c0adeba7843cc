// Vite bundles its configuration into `node_modules`, which trials cannot write to. Told that this is forbidden, it
// writes beside the configuration instead.
'use strict'

const files = require('node:fs/promises')

const mkdir = files.mkdir
const forbidden = () => Promise.reject(Object.assign(new Error('node_modules is read-only'), { code: 'EACCES' }))

Object.assign(files, {
  mkdir: (/** @type {any} */ path, /** @type {any} */ options) =>
    /node_modules\/\.vite-temp\/?$/.test(String(path)) ? forbidden() : mkdir(path, options),
})
