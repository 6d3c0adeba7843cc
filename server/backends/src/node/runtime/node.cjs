// A reporter for `node --test`. It prints a line for each test, to show that the run is alive.
'use strict'

const { resolve } = require('node:path')
const { Report } = require('./report.cjs')

/** @param {AsyncIterable<{type: string, data: any}>} events */
module.exports = async function* reporter(events) {
  const report = new Report()
  /** @type {Map<string, string>} */
  const printed = new Map()
  /** @type {string[]} */
  const titles = []
  for await (const { type, data } of events) {
    const file = resolve(String(data?.file ?? '').replace('file://', ''))
    if (type === 'test:stderr') printed.set(file, ((printed.get(file) ?? '') + data.message).slice(-4000))
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name)
    if (type !== 'test:pass' && type !== 'test:fail') continue
    const { error, duration_ms: duration, type: kind } = data.details
    const isItsOwn = type === 'test:fail' && error?.failureType !== 'subtestsFailed'
    if (data.nesting === 0 && resolve(data.name) === file) {
      const said = printed.get(file) ?? ''
      if (isItsOwn) report.refuse(file, said.slice(Math.max(0, said.search(/^\w*Error/m))) || 'its process failed')
    } else if (kind !== 'suite' || isItsOwn) {
      const status = data.skip || data.todo ? 'pending' : type === 'test:pass' ? 'passed' : 'failed'
      report.add(file, [...titles.slice(0, data.nesting), data.name], status, duration, error?.cause ?? error)
    }
    yield '\n'
  }
  report.write()
}
