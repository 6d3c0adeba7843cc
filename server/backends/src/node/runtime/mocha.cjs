// A reporter for Mocha. It prints a line for each module and test, to show that the run is alive.
'use strict'

const Module = require('node:module')
const { Report, beat } = require('./report.cjs')

// Mocha loads this before the tests, which a transpiler can take long to load.
const modules = /** @type {any} */ (Module.prototype)
const compile = modules._compile
modules._compile = function (/** @type {unknown[]} */ ...values) {
  beat()
  return compile.apply(this, values)
}

/** @param {import('node:events').EventEmitter} runner */
module.exports = function Reporter(runner) {
  const report = new Report()
  /** @type {(status: string) => (test: any, error?: unknown) => void} */
  const record = (status) => (it, error) => {
    // A hook that fails counts against the test that it ran for.
    const test = it.type === 'hook' ? it.ctx?.currentTest : it
    if (test?.file) report.add(test.file, test.titlePath(), test.currentRetry() > 0 ? 'failed' : status, test.duration, error)
    else report.refuse(it.file ?? it.parent?.file ?? 'a hook', error)
    beat()
  }
  runner.on('pass', record('passed')).on('fail', record('failed')).on('pending', record('pending'))
  runner.on('end', () => report.write())
}
