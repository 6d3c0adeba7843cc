// Stands in for the `describe`, `it` and hooks of any runner, so that one test can be run again and again.
'use strict'

const { format } = require('node:util')
const { setRealm } = require('./waits.cjs')

/**
 * @typedef {{before: Function[], after: Function[], beforeEach: Function[], afterEach: Function[]}} Hooks
 * @typedef {{titles: string[], templates: string[], hooks: Hooks, outer: Group | null}} Group
 * @typedef {{titles: string[], templates: string[], group: Group, body: Function}} Test
 */

const RUNNER = process.env.REGREEN_RUNNER
const PLACEHOLDER = /%[sdifjop#$]|\$[\w.]+/g
const nothing = () => {}
const MOCHAS_OWN = { timeout: nothing, slow: nothing, retries: nothing }
const outside = groupIn(null, [], [])
/** @type {Map<string, {top: Group, tests: Test[]}>} */
const files = new Map()
/** @type {Test[]} */
let tests = []
let current = outside

/** @type {(outer: Group | null, titles: string[], templates: string[]) => Group} */
function groupIn(outer, titles, templates) {
  return { titles, templates, outer, hooks: { before: [], after: [], beforeEach: [], afterEach: [] } }
}

/** @type {(template: string, row: any[], index: number) => string} */
function titleOf(template, row, index) {
  const values = [...row]
  return template.replace(PLACEHOLDER, (mark) => {
    if (mark === '%#' || mark === '%$') return String(mark === '%#' ? index : index + 1)
    if (mark[0] === '%') return format(mark === '%p' ? '%j' : mark, values.shift())
    return String(mark.slice(1).split('.').reduce((value, key) => value?.[key], row[0]))
  })
}

/** @type {(strings: readonly string[], values: unknown[]) => object[]} */
function rowsOfATemplate(strings, values) {
  const names = strings[0].split('|').map((name) => name.trim())
  const row = (/** @type {number} */ at) => names.map((name, column) => [name, values[at * names.length + column]])
  return Array.from({ length: values.length / names.length }, (_, at) => Object.fromEntries(row(at)))
}

/**
 * A function like `it`, with the modifiers that runners hang on it.
 * @param {(title: string, template: string, body: Function) => void} add
 * @returns {any}
 */
function definer(add) {
  const bodyIn = (/** @type {unknown[]} */ all) => /** @type {Function} */ (all.find((it) => typeof it === 'function'))
  /** @type {(title: any, ...rest: unknown[]) => object} */
  const define = (title, ...rest) => {
    const [name, body] = [typeof title === 'function' ? title.name : String(title), bodyIn([...rest, title])]
    if (body) add(name, name, body)
    return MOCHAS_OWN
  }
  /** @type {(spreads: boolean) => (table: any, ...values: unknown[]) => (template: string, ...rest: unknown[]) => void} */
  const each = (spreads) => (table, ...values) => (template, ...rest) => {
    for (const [index, entry] of (table.raw ? rowsOfATemplate(table, values) : table).entries()) {
      const row = Array.isArray(entry) ? entry : [entry]
      add(titleOf(template, row, index), template, () => bodyIn(rest)(...(spreads ? row : [entry])))
    }
  }
  /** @type {Record<string | symbol, () => unknown>} */
  const modifiers = {
    each: () => each(true),
    for: () => each(false),
    skipIf: () => (/** @type {unknown} */ skips) => definer(skips ? nothing : add),
    runIf: () => (/** @type {unknown} */ runs) => definer(runs ? add : nothing),
    ...Object.fromEntries(['only', 'concurrent', 'sequential'].map((name) => [name, () => definer(add)])),
  }
  return new Proxy(define, { get: (_, name) => modifiers[name]?.() ?? api[String(name)] ?? definer(nothing) })
}

const describe = definer((title, template, body) => {
  const outer = current
  current = groupIn(outer, [...outer.titles, title], [...outer.templates, template])
  try {
    body.call(MOCHAS_OWN)
  } finally {
    current = outer
  }
})
const it = definer((title, template, body) => {
  tests.push({ titles: [...current.titles, title], templates: [...current.templates, template], group: current, body })
})
const hook = (/** @type {keyof Hooks} */ kind) => (/** @type {any[]} */ ...all) =>
  void current.hooks[kind].push(all.find((it) => typeof it === 'function'))

/** @type {Record<string, unknown>} */
const api = {
  ...{ describe, suite: describe, context: describe, it, test: it, specify: it },
  ...{ before: hook('before'), beforeAll: hook('before'), after: hook('after'), afterAll: hook('after') },
  ...{ beforeEach: hook('beforeEach'), afterEach: hook('afterEach') },
}

/**
 * The functions above, for a file that is about to use one. Each file has its own tests and hooks.
 * @param {string} path
 */
function apiOf(path) {
  const file = files.get(path) ?? { top: groupIn(outside, [], []), tests: [] }
  files.set(path, file)
  if (current.titles.length === 0) [current, tests] = [file.top, file.tests]
  return api
}

/**
 * Calls a test or a hook as its runner would.
 * @type {(body: Function, self: object, given: unknown) => Promise<unknown>}
 */
async function call(body, self, given) {
  const leading = RUNNER === 'node' || RUNNER === 'vitest' ? [given] : []
  if (RUNNER === 'vitest' || body.length <= leading.length) return body.call(self, ...leading)
  return new Promise((resolve, reject) => {
    body.call(self, ...leading, (/** @type {unknown} */ error) => (error ? reject(error) : resolve(undefined)))
  })
}

/**
 * Runs a test of `node:test`, and of its subtests those on the way to `wanted`.
 * @type {(body: Function, wanted: string[]) => Promise<void>}
 */
async function withSubtests(body, wanted) {
  const { mock } = require('node:test')
  /** @type {[Promise<void>[], Function[]]} */
  const [started, last] = [[], []]
  /** @type {(title: string, ...rest: any[]) => Promise<void>} */
  const test = (title, ...rest) => {
    const run = () => (wanted.length > 0 && wanted[0] !== title ? undefined : withSubtests(rest.at(-1), wanted.slice(1)))
    started.push(Promise.all(started).then(run))
    return started[started.length - 1]
  }
  const after = (/** @type {Function} */ it) => last.push(it)
  try {
    await call(body, {}, { test, after, mock, assert: require('node:assert'), diagnostic: nothing, plan: nothing })
    await Promise.all(started)
  } finally {
    for (const it of last) await it()
    mock.reset()
  }
}

/** @type {(test: Test, wanted: string[], context: unknown) => Promise<void>} */
async function runOne(test, wanted, context) {
  /** @type {Hooks[]} */
  const around = []
  for (let group = /** @type {Group | null} */ (test.group); group; group = group.outer) around.unshift(group.hooks)
  const self = { ...MOCHAS_OWN }
  const all = (/** @type {keyof Hooks} */ kind) => around.flatMap((hooks) => hooks[kind])
  /** @type {Function[]} */
  const last = [...all('after'), ...all('afterEach')]
  try {
    for (const it of [...all('before'), ...all('beforeEach')]) {
      const teardown = await call(it, self, context)
      if (RUNNER === 'vitest' && typeof teardown === 'function') last.push(teardown)
    }
    await (RUNNER === 'node' ? withSubtests(test.body, wanted) : call(test.body, self, context))
  } finally {
    for (const it of last.reverse()) await call(it, self, context)
  }
}

/** @type {Map<string, Test[]>} */
const chosen = new Map()

/**
 * Where a title was formatted in another way than here, every row of its table runs.
 * @param {string} name
 * @param {Test[]} tests
 */
function choose(name, tests) {
  // A scenario's name is its own, whatever titles the groups around it are given.
  const scenario = tests.find((test) => test.titles.at(-1) === /::(regreenSpec\w+)$/.exec(name)?.[1])
  if (scenario) return [scenario]
  const isIt = (/** @type {Test} */ test) => `${name}::`.startsWith(`${test.titles.join('::')}::`)
  const fits = (/** @type {Test} */ test) => {
    const parts = test.templates.join('::').split(PLACEHOLDER)
    return new RegExp(`^${parts.map((part) => part.replace(/\W/g, '\\$&')).join('.*')}$`, 's').test(name)
  }
  return tests.some(isIt) ? tests.filter(isIt) : tests.filter(fits)
}

/**
 * Rejects if the test fails, and gives false if there is none.
 * @type {(name: string, file: string, context: unknown) => Promise<boolean>}
 */
async function run(name, file, context) {
  const found = chosen.get(`${file}::${name}`) ?? choose(name, files.get(file)?.tests ?? [])
  chosen.set(`${file}::${name}`, found)
  for (const test of found) await runOne(test, name.split('::').slice(test.titles.length), context)
  return found.length > 0
}

/**
 * Takes over the hooks that set-up files and libraries gave the real runner, such as Testing Library's clean-up.
 * @type {(beforeEach: Function[], afterEach: Function[], context?: any) => Promise<void>}
 */
async function adopt(beforeEach, afterEach, context) {
  Object.assign(outside.hooks, { beforeEach, afterEach })
  // The runner has begun one test already.
  for (const it of [...afterEach].reverse()) await call(it, { ...MOCHAS_OWN }, context).catch(nothing)
}

/** @param {any} global The test file's own. */
function adoptJests(global) {
  setRealm(global)
  const state = Object.getOwnPropertySymbols(global).find((it) => it.description === 'JEST_STATE_SYMBOL')
  /** @type {{type: string, fn: Function}[]} */
  const hooks = (state && global[state].rootDescribeBlock.hooks) ?? []
  const all = (/** @type {string} */ type) => hooks.filter((it) => it.type === type).map((it) => it.fn)
  return adopt(all('beforeEach'), all('afterEach').reverse())
}

module.exports = { adopt, adoptJests, apiOf, run }
