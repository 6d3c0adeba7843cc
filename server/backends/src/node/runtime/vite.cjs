// Vite bundles its configuration into `node_modules`, which trials cannot write to. Told that this is forbidden, it
// writes beside the configuration instead. Vitest before 1.0 keeps its results there too, and has no option against it.
'use strict'

const files = require('node:fs/promises')

const { mkdir, writeFile } = files
const isForResults = (/** @type {any} */ path) => /node_modules\/\.vitest(\/|$)/.test(String(path))
const forbidden = () => Promise.reject(Object.assign(new Error('node_modules is read-only'), { code: 'EACCES' }))

Object.assign(files, {
  mkdir: async (/** @type {any} */ path, /** @type {any} */ options) => {
    if (/node_modules\/\.vite-temp\/?$/.test(String(path))) return forbidden()
    return isForResults(path) ? undefined : mkdir(path, options)
  },
  writeFile: async (/** @type {any} */ path, /** @type {any} */ data, /** @type {any} */ options) =>
    isForResults(path) ? undefined : writeFile(path, data, options),
})
