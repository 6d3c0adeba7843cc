// Loaded first by each Node.js that the project's test script starts. If that is a test runner, this notes how it was
// started, and runs it in a child with regreen's reporter added.
'use strict'

const { spawnSync } = require('node:child_process')
const { realpathSync, writeFileSync, writeSync } = require('node:fs')
const { constants } = require('node:os')
const { delimiter, join } = require('node:path')
const { isMainThread } = require('node:worker_threads')

/** @typedef {import('./arguments.cjs').Orders} Orders */

const PROGRAMS = {
  vitest: /\/vitest\/vitest\.mjs$/,
  jest: /\/jest(-cli)?\/bin\/jest(\.js)?$|\/react-scripts\/scripts\/test\.js$/,
  mocha: /\/mocha\/bin\/_?mocha(\.js)?$/,
  cucumber: /\/@cucumber\/cucumber\/bin\/cucumber(-js|\.js)?$/,
}
const RUNS_NO_TEST = /^--(version|help|clearCache|listTests|showConfig)$/

function runnerOfThisProcess() {
  if (process.execArgv.includes('--test')) return 'node'
  if (process.argv.some((word) => RUNS_NO_TEST.test(word))) return undefined
  try {
    const program = realpathSync(require.resolve(process.argv[1]))
    return Object.entries(PROGRAMS).find(([, path]) => path.test(program))?.[0]
  } catch {
    return undefined
  }
}

/** The environment that the script gave the runner, so that a runner which a test starts is left alone. */
function ownEnvironment() {
  const { REGREEN_PRELOAD: preload = '', ...env } = process.env
  delete env.REGREEN_ORDERS
  env.NODE_OPTIONS = (env.NODE_OPTIONS ?? '').replaceAll(preload, '').trim()
  env.PATH = (env.PATH ?? '').split(delimiter).filter((folder) => folder !== join(__dirname, 'bin')).join(delimiter)
  return env
}

/** @type {(runner: string, orders: Orders) => never} */
function launch(runner, orders) {
  const { commandFor } = require('./arguments.cjs')
  const name = join(orders.notes, `${String(process.hrtime.bigint()).padStart(24, '0')}-${process.pid}`)
  const given = { runner, for_node: process.execArgv, words: process.argv.slice(1), env: ownEnvironment() }
  const note = (/** @type {number | null} */ status) =>
    writeFileSync(`${name}.note`, JSON.stringify({ ...given, folder: process.cwd(), status }))
  if (orders.mode === 'rehearse') {
    if (orders.notes) note(null)
    process.exit(0)
  }
  const { words, env } = commandFor(given, orders, `${name}.report`)
  writeSync(2, '\nregreen: runner begins\n')
  const { status, signal } = spawnSync(process.execPath, words, { env, stdio: 'inherit' })
  writeSync(2, '\nregreen: runner ends\n')
  if (orders.mode === 'report') note(status ?? 128 + constants.signals[signal ?? 'SIGKILL'])
  // The note has the status. The script goes on, so that its later parts are seen while this one is red.
  process.exit(0)
}

const runner = isMainThread && process.env.REGREEN_ORDERS ? runnerOfThisProcess() : undefined
if (runner) launch(runner, JSON.parse(process.env.REGREEN_ORDERS ?? ''))
