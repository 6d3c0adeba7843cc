// Serves many files of `node:test` from one process. Node.js itself would run only the first.
'use strict'

const { pathToFileURL } = require('node:url')

async function serveAll() {
  // A file that does not load here has no tests to serve, which leaves the others their use.
  for (const file of process.argv.slice(2)) await import(pathToFileURL(file).href).catch(() => {})
  await /** @type {any} */ (process).__regreen.serve(globalThis.console)
}

serveAll()
