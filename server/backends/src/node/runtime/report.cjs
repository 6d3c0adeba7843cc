// Collects results in the form of Jest's JSON report, which Vitest writes too.
'use strict'

const { writeFileSync, writeSync } = require('node:fs')

class Report {
  /** @type {Map<string, {name: string, message: string, status: string, assertionResults: object[]}>} */
  files = new Map()
  /** A runner inside a test must not write over it. */
  path = process.env.REGREEN_REPORT ?? ''

  /** @param {string} name */
  file(name) {
    const file = this.files.get(name) ?? { name, message: '', status: 'passed', assertionResults: [] }
    this.files.set(name, file)
    return file
  }

  /** @type {(file: string, titles: string[], status: string, duration?: number, error?: any) => void} */
  add(file, titles, status, duration, error) {
    const [ancestorTitles, title] = [titles.slice(0, -1), titles.at(-1)]
    const failureMessages = error === undefined ? [] : [wordsOf(error)]
    this.file(file).assertionResults.push({ ancestorTitles, title, status, duration, failureMessages })
  }

  /** @type {(file: string, error: unknown) => void} */
  refuse(file, error) {
    Object.assign(this.file(file), { status: 'failed', message: wordsOf(error), isBroken: true })
  }

  write() {
    writeFileSync(this.path, JSON.stringify({ testResults: [...this.files.values()] }))
  }
}

/** @param {any} error */
function wordsOf(error) {
  const compares = error?.expected !== undefined && /qual/.test(error.operator ?? 'equal')
  try {
    const sides = compares ? `\nExpected: ${JSON.stringify(error.expected)}\nReceived: ${JSON.stringify(error.actual)}` : ''
    return String(error?.stack ?? error).replace(/\n +at |$/, (end) => sides + end)
  } catch {
    return String(error.stack)
  }
}

/** Shows that the run is alive. */
function beat() {
  try {
    writeSync(2, '\n')
  } catch {
    // The channel is full while regreen is busy, and holds beats enough.
  }
}

module.exports = { Report, beat }
