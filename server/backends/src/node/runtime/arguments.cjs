// What regreen changes in a runner's command: its report, and that it neither watches, bails nor updates snapshots.
// Every word that chooses tests stays, unless only some files are wanted.
'use strict'

const { realpathSync } = require('node:fs')
const { createRequire } = require('node:module')
const { join, relative } = require('node:path')

/**
 * @typedef {object} Orders
 * @property {'report' | 'rehearse' | 'serve'} mode
 * @property {string} notes The folder for notes and reports.
 * @property {string} kept A folder that outlives the run.
 * @property {string[]} files Empty for all that the command runs.
 * @property {string[]} more The project's `test-args`.
 * @property {boolean} has_probes
 * @typedef {{runner: string, for_node: string[], words: string[], env: NodeJS.ProcessEnv}} Given
 * @typedef {Orders & {report: string, isPart: boolean}} Wanted
 * @typedef {(given: Given, wanted: Wanted) => string[]} Command
 */

const TITLE = 'regreen serves'
const own = (/** @type {string} */ file) => join(__dirname, file)
const VALUE = /^[^-]/
const TRUTH = /^(true|false)$/
const NUMBER = /^\d+$/
const MOCHAS_SWITCHES = /^--(no-.*|recursive|check-leaks|exit|colors?|full-trace|forbid-(only|pending)|parallel|sort)$/
const VITESTS_SWITCHES = /^--(no-.*|globals|dom|allowOnly)$/

/**
 * Leaves out the options that a pattern names, each with the next word if that looks like its value.
 * @type {(words: string[], ...options: [RegExp, RegExp?][]) => string[]}
 */
function without(words, ...options) {
  const kept = []
  for (let at = 0; at < words.length; at++) {
    const option = options.find(([name]) => name.test(words[at].split('=')[0]))
    if (!option) kept.push(words[at])
    else if (!words[at].includes('=') && option[1]?.test(words[at + 1] ?? '')) at++
  }
  return kept
}

/**
 * Puts the wanted files in the place of the command's own paths. A word after an option may be its value, and stays,
 * unless the option is one of the `switches`.
 * @type {(words: string[], wanted: Wanted, switches: RegExp) => string[]}
 */
function narrowed(words, { files, isPart }, switches) {
  const mayBeAValue = (/** @type {number} */ at) =>
    /^-[^=]*$/.test(words[at - 1] ?? '') && (!switches.test(words[at - 1]) || TRUTH.test(words[at]))
  return isPart ? [...files, ...words.filter((word, at) => word.startsWith('-') || mayBeAValue(at))] : words
}

/** @type {(words: string[], options: string[]) => string[]} */
function withOptions(words, options) {
  const end = words.includes('--') ? words.indexOf('--') : words.length
  return [...words.slice(0, end), ...options, ...words.slice(end)]
}

/**
 * For `update-test` alone, the options that write the snapshots of the tests which it names.
 * @type {(option: string) => string[]}
 */
function updating(option) {
  const titles = process.env.REGREEN_UPDATE
  return titles ? [option, `--testNamePattern=${titles}`] : []
}

/**
 * Older versions refuse these options, or take `false` for a text.
 * @type {(program: string, option: string) => string[]}
 */
function sinceVitest1(program, option) {
  const { version } = createRequire(realpathSync(program))('vitest/package.json')
  return version.startsWith('0.') ? [] : [option]
}

/** @type {Command} */
function vitest({ for_node, words: [program, ...given] }, wanted) {
  let words = without(
    /^(run|watch|dev)$/.test(given[0]) ? given.slice(1) : given,
    [/^(--run|--(no-)?watch|-w|--ui|--update|-u|--(no-)?cache)$/, TRUTH],
    [/^--(bail|reporters?|outputFile(\.\w+)?)$/, VALUE],
  )
  const options = ['--run', ...sinceVitest1(program, '--no-cache'), '--bail=0']
  if (wanted.isPart) {
    words = without(words, [/^--(no-)?coverage(\.enabled)?$|^--passWithNoTests$/, TRUTH])
    options.push(...sinceVitest1(program, '--coverage.enabled=false'), '--passWithNoTests')
  }
  if (wanted.mode === 'serve') {
    words = without(words, [/^(--pool|--testNamePattern|-t)$/, VALUE])
    options.push(...sinceVitest1(program, '--pool=threads'), '--reporter=dot')
  } else {
    if (process.env.REGREEN_VALUES) options.push(`--reporter=${own('values.cjs')}`)
    options.push('--reporter=default', '--reporter=json', `--outputFile=${wanted.report}`, ...updating('--update'))
  }
  return [...for_node, program, ...withOptions(narrowed(words, wanted, VITESTS_SWITCHES), options)]
}

/** @type {Command} */
function jest({ for_node, words: [program, ...given] }, wanted) {
  let words = without(
    given,
    [/^(--watch(All)?|--(no-)?watchman|--updateSnapshot|-u|--json)$/, TRUTH],
    [/^(--bail|-b)$/, NUMBER],
    [/^--(outputFile|cacheDirectory)$/, VALUE],
  )
  const options = ['--bail=0', '--watchAll=false', '--watchman=false', `--cacheDirectory=${wanted.kept}/jest`]
  if (wanted.isPart) {
    words = without(words, [/^--(coverage|collectCoverage|passWithNoTests)$/, TRUTH], [/^--filter$/, VALUE])
    options.push('--coverage=false', '--passWithNoTests', `--filter=${own('only.cjs')}`)
  }
  if (wanted.mode === 'serve') {
    words = without(words, [/^(--maxWorkers|-w|--testNamePattern|-t)$/, VALUE], [/^(--ci|--runInBand|-i)$/, TRUTH])
    options.push('--ci', '--runInBand')
  } else {
    options.push('--json', `--outputFile=${wanted.report}`, ...updating('--updateSnapshot'))
  }
  return [...for_node, program, ...withOptions(words, options)]
}

/** @type {Command} */
function mocha({ for_node, words: [program, ...given] }, wanted) {
  const words = without(given, [/^(--bail|-b|--watch|-w)$/, TRUTH], [/^(--reporter(-options?)?|-R|-O)$/, VALUE])
  if (wanted.mode === 'serve') {
    const all = without(words, [/^(--f?grep|-g|-f)$/, VALUE], [/^(--invert|-i|--parallel|-p)$/, TRUTH])
    const options = ['--reporter=dot', '--no-parallel', `--fgrep=${TITLE}`]
    return [...for_node, program, ...withOptions([...all, ...wanted.files], options)]
  }
  const options = [`--reporter=${own('mocha.cjs')}`, '--no-bail', '--exit']
  return [...for_node, program, ...withOptions(narrowed(words, wanted, MOCHAS_SWITCHES), options)]
}

/** @type {Command} */
function cucumber({ for_node, words: [, ...given] }, { files }) {
  return [...for_node, own('cucumber.cjs'), ...given, '--', ...files.map((file) => relative('.', file))]
}

/**
 * Node.js itself has told its options from the paths.
 * @type {Command}
 */
function node({ for_node, words }, { mode, files, isPart, more }) {
  const options = without(
    [...for_node, ...more],
    [/^--(watch|test-update-snapshots)$/],
    [/^--test-reporter(-destination)?$/, VALUE],
  )
  const uncovered = without(options, [/^--experimental-test-coverage$/], [/^--test-coverage-/, VALUE])
  const loader = files.length > 1 ? [own('together.cjs')] : []
  if (mode === 'serve') return [...without(uncovered, [/^--test$/]), ...loader, ...files]
  return [...(isPart ? uncovered : options), `--test-reporter=${own('node.cjs')}`, ...(isPart ? files : words)]
}

/** @type {Record<string, Command>} */
const COMMANDS = { vitest, jest, mocha, cucumber, node }

/** @type {(given: Given, orders: Orders, report: string) => {words: string[], env: NodeJS.ProcessEnv}} */
function commandFor(given, orders, report) {
  const words = given.runner === 'node' ? given.words : [...given.words, ...orders.more]
  const preloads = [...(orders.has_probes ? ['probe.cjs'] : []), ...(given.runner === 'vitest' ? ['vite.cjs'] : [])]
  const required = preloads.map((file) => `--require=${JSON.stringify(own(file))}`)
  const env = {
    ...given.env,
    NODE_OPTIONS: [given.env.NODE_OPTIONS, ...required].join(' '),
    REGREEN_FILES: JSON.stringify(orders.files),
    ...(orders.mode === 'serve' ? { REGREEN_RUNNER: given.runner } : { REGREEN_REPORT: report }),
  }
  return { words: COMMANDS[given.runner]({ ...given, words }, { ...orders, report, isPart: orders.files.length > 0 }), env }
}

module.exports = { commandFor }
