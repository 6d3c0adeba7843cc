// A reporter for Vitest that adds the compared values to each failure, since its own message cuts them short.
'use strict'

const PRINTED = /^(-?[\d.]+|true|false|null|undefined)$/
const COLLECTION = /^(Object |Array )?[[{]\n/

/** @param {string} value As Vitest has printed it: a text with no quotes, or a collection on many lines. */
function onOneLine(value) {
  if (!COLLECTION.test(value)) return PRINTED.test(value) ? value : JSON.stringify(value)
  const lines = value.split('\n').map((line) => line.trim().replace(/(^|": )(Object|Array) /, '$1'))
  return lines.join(' ').replaceAll(/, ([\]}])/g, ' $1')
}

/** @param {any} task */
function addTheValues(task) {
  task.tasks?.forEach(addTheValues)
  for (const error of task.result?.errors ?? []) {
    if (typeof error.expected !== 'string' || typeof error.actual !== 'string') continue
    error.stack += `\nregreen expected: ${onOneLine(error.expected)}\nregreen got: ${onOneLine(error.actual)}`
  }
}

module.exports = class Values {
  /**
   * Before Vitest 3.
   * @param {any[]} files
   */
  onFinished(files = []) {
    files.forEach(addTheValues)
  }

  /** @param {any[]} modules */
  onTestRunEnd(modules) {
    modules.forEach((it) => addTheValues(it.task))
  }
}
