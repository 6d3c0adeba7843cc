// Runs cucumber-js through its API, for a report or as a worker. Its arguments are those of `cucumber-js`.
'use strict'

const { createRequire } = require('node:module')
const { resolve } = require('node:path')
const { Writable } = require('node:stream')
const { Report, beat } = require('./report.cjs')

const cucumber = createRequire(resolve('package.json'))('@cucumber/cucumber/api')

/** @typedef {{uri: string, line: number, name: string}} Scenario */

/** @type {(parent: any) => any[]} */
const scenariosIn = (parent) => (parent?.children ?? []).flatMap((/** @type {any} */ it) => it.scenario ?? scenariosIn(it.rule))

/**
 * Tells `ended` how each scenario fares. A row of an outline has its number in brackets.
 * @param {object} configuration
 * @param {(scenario: Scenario, status: string, millis: number, error?: string) => void} ended
 * @param {(uri: string, error: string) => void} refused
 */
function run(configuration, ended, refused) {
  /** @type {Map<string, any>} */
  const known = new Map()
  /** @param {any} message */
  function hear({ gherkinDocument, pickle, testCase, testCaseStarted, testStepFinished, testCaseFinished, parseError }) {
    for (const { id, name, location, examples } of scenariosIn(gherkinDocument?.feature)) {
      const [uri, rows] = [gherkinDocument.uri, examples.flatMap((/** @type {any} */ it) => it.tableBody)]
      known.set(id, { uri, line: location.line, name })
      for (const [at, row] of rows.entries()) known.set(row.id, { uri, line: row.location.line, name: `${name}[${at + 1}]` })
    }
    if (parseError) refused(parseError.source.uri, parseError.message)
    if (pickle) known.set(pickle.id, known.get(pickle.astNodeIds.at(-1)))
    if (testCase) known.set(testCase.id, known.get(testCase.pickleId))
    if (testCaseStarted) known.set(testCaseStarted.id, { ...known.get(testCaseStarted.testCaseId), steps: [], began: Date.now() })
    if (testStepFinished) known.get(testStepFinished.testCaseStartedId).steps.push(testStepFinished.testStepResult)
    if (testCaseFinished) {
      const scenario = known.get(testCaseFinished.testCaseStartedId)
      const worst = scenario.steps.find((/** @type {any} */ it) => it.status !== 'PASSED')
      const status = worst === undefined ? 'passed' : worst.status === 'SKIPPED' ? 'pending' : 'failed'
      ended(scenario, status, Date.now() - scenario.began, worst && (worst.message ?? `A step is ${worst.status.toLowerCase()}.`))
    }
  }
  return cucumber.runCucumber(configuration, { stdout: new Writable({ write: (_chunk, _encoding, done) => done() }) }, hear)
}

/** @param {any} configuration */
async function serve(configuration) {
  /** @type {Map<string, string>} */
  const places = new Map()
  const runtime = { ...configuration.runtime, dryRun: true }
  await run({ ...configuration, runtime }, ({ uri, line, name }) => places.set(name, `${uri}:${line}`), () => {})
  await Object(process).__regreen.serve(globalThis.console, undefined, async (/** @type {string} */ name) => {
    const sources = { ...configuration.sources, paths: [places.get(name)] }
    if (places.has(name) && !(await run({ ...configuration, sources }, () => {}, () => {})).success) throw new Error('It failed.')
    return places.has(name)
  })
}

async function main() {
  const given = process.argv.slice(2)
  const files = given.splice(given.includes('--') ? given.indexOf('--') : given.length).slice(1)
  const profiles = given.flatMap((it, at) => (['-p', '--profile'].includes(it) ? [given[at + 1]] : []))
  const file = given.find((_, at) => ['-c', '--config'].includes(given[at - 1]))
  const { runConfiguration: own } = await cucumber.loadConfiguration({ provided: given, profiles, file })
  const configuration = {
    support: await cucumber.loadSupport(own),
    sources: files.length > 0 ? { ...own.sources, paths: files } : own.sources,
    runtime: { ...own.runtime, failFast: false, retry: 0, parallel: 0, dryRun: false },
    formats: { stdout: 'summary', files: {}, publish: false, options: {} },
  }
  if (process.env.REGREEN_RUNNER) return serve(configuration)
  const report = new Report()
  /** @type {(scenario: Scenario, status: string, millis: number, error?: string) => void} */
  const record = ({ uri, name }, status, millis, error) => {
    report.add(uri, [name], status, millis, error)
    beat()
  }
  const { success } = await run(configuration, record, (uri, error) => report.refuse(uri, error))
  report.write()
  process.exit(success ? 0 : 1)
}

void main()
