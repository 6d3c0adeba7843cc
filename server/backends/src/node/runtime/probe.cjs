// Loaded before all else. It counts a test's steps and hands out variants, through `process.__regreen`.
// Jest copies that object into each of its contexts, so all state lies in this file's variables.
'use strict'

const { readSync, writeSync } = require('node:fs')
const { compare, takeDepartures } = require('./sharing.cjs')
const { adopt, adoptJests, apiOf, run } = require('./suite.cjs')
const { canSkip, followATest, trackTimers } = require('./waits.cjs')

const now = Date.now
const { setTimeout, clearTimeout } = globalThis
const AFTER_A_HANG = 300
const LONGEST_WINDING_UP = 80
const HIT = 'globalThis.process.__regreen.hit'
const LONGEST_SHOWN = 400
const MOST_SEEN = 20
const LONGEST_WORDS = 1 << 15
const [RECORDS, SKIPS_WAITS] = [1, 2]

let patience = Number(process.env.REGREEN_TRIPWIRE ?? 0)
let [steps, clock, budget, deadline, stopped] = [0, 0, Infinity, Infinity, false]
/** @type {Map<number, number> | null} */
let hits = null
/** @type {Map<string, {calls: number, shapes: Record<string, Set<string>>}>} */
let seen = new Map()
/** @type {Record<string, string>} */
let bodies = {}
/** @type {Map<string, string>} */
let wrapped = new Map()
let isOn = false
let said = ''
/** @type {string[]} */
let forced = []

/** @param {number} probe */
function hit(probe) {
  hits?.set(probe, clock)
  if (++steps > budget || stopped || ((steps & 255) === 0 && now() > deadline)) {
    stopped = true
    throw new Error('regreen stopped this test')
  }
}

/** @param {number} probe */
function step(probe) {
  clock++
  if (patience > 0) {
    patience = stopped ? AFTER_A_HANG : patience
    ;[deadline, stopped] = [now() + patience, false]
  }
  hit(probe)
}

/** @param {unknown} value */
function shapeOf(value) {
  if (value === null || value === undefined) return 'null'
  if (typeof value === 'number') return Number.isInteger(value) ? 'int' : 'float'
  if (typeof value === 'string') return 'text'
  if (typeof value === 'boolean') return 'bool'
  return Array.isArray(value) ? 'list' : 'unknown'
}

/**
 * @param {string} place
 * @param {Record<string, unknown>} parameters
 */
function note(place, parameters) {
  const known = seen.get(place) ?? { calls: 0, shapes: {} }
  seen.set(place, known)
  /** @type {(name: string, value: unknown, depth: number) => void} */
  const add = (name, value, depth) => {
    ;(known.shapes[name] ??= new Set()).add(shapeOf(value))
    if (Array.isArray(value) && depth < 2) value.slice(0, 4).forEach((item) => add(`${name}[]`, item, depth + 1))
  }
  if (known.calls++ < MOST_SEEN) Object.entries(parameters).forEach(([name, value]) => add(name, value, 0))
}

/**
 * The code that a function must evaluate in its own place, if the candidate changes it.
 * A bundler renames imports, so those that the code mentions are passed in under their names.
 * @param {string} unit
 * @param {string} place
 * @param {[string, string]} around
 * @param {Record<string, unknown>} parameters
 * @param {() => object} imports
 */
function enter(unit, place, around, parameters, imports) {
  if (hits !== null) note(place, parameters)
  const body = bodies[unit]
  if (body !== undefined && !wrapped.has(unit)) {
    const words = new Set(body.match(/[\p{ID_Continue}$]+/gu))
    const names = Object.keys(imports()).filter((name) => words.has(name) && !Object.hasOwn(parameters, name))
    const values = names.map((name) => `__regreenImports().${name}()`)
    // Inside `eval` a global is slow to find.
    const quick = body.replaceAll(HIT, '__regreenHit')
    wrapped.set(unit, `((__regreenHit,${names})=>${around[0]}${quick}\n${around[1]})(${HIT},${values})`)
  }
  return wrapped.get(unit)
}

/** @returns {Generator<string>} */
function* requests() {
  const chunk = Buffer.alloc(1 << 16)
  for (let waiting = Buffer.alloc(0); ; ) {
    const end = waiting.indexOf('\n')
    if (end >= 0) {
      yield waiting.toString('utf8', 0, end)
      waiting = waiting.subarray(end + 1)
      continue
    }
    const count = patiently(() => readSync(0, chunk))
    if (count === 0) return
    waiting = Buffer.concat([waiting, chunk.subarray(0, count)])
  }
}

/**
 * A runner that touches its standard input leaves it non-blocking.
 * @param {() => number} transfer
 */
function patiently(transfer) {
  for (;;) {
    try {
      return transfer()
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EAGAIN') throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.2)
    }
  }
}

/** @param {object} message */
function say(message) {
  for (let rest = Buffer.from(`${JSON.stringify(message)}\n`); rest.length > 0; ) {
    rest = rest.subarray(patiently(() => writeSync(0, rest)))
  }
}

/**
 * Answers requests from inside one real test of the runner.
 * @param {Record<string, unknown>} console The test file's own.
 * @param {object} [context] What the runner gave that test.
 * @param {typeof run} runOne For a runner that keeps its tests itself.
 */
async function serve(console, context, runOne = run) {
  for (const name of ['log', 'info', 'warn', 'error', 'debug']) console[name] = () => {}
  /** @type {(is: string) => void} */
  let end = () => {}
  for (const event of ['uncaughtException', 'unhandledRejection']) {
    process.removeAllListeners(event).on(event, () => end('failed'))
  }
  say({})
  Error.stackTraceLimit = 1
  for (const request of requests()) {
    const [, most, millis, manner, id, variants, values] = request.split('\t')
    const [file, ...titles] = id.split('::')
    ;[steps, clock, budget, deadline, stopped] = [0, 0, Number(most), now() + Number(millis), false]
    ;[hits, seen, wrapped] = [Number(manner) & RECORDS ? new Map() : null, new Map(), new Map()]
    ;[bodies, said, forced] = [JSON.parse(variants || '{}'), '', values.split(',')]
    isOn = hits !== null || variants !== ''
    /** @type {(ending: Promise<string>, patience: number) => Promise<string>} */
    const within = async (ending, patience) => {
      const timer = setTimeout(() => end('stopped'), patience)
      const is = await new Promise((resolve) => {
        end = resolve
        ending.then(resolve)
      })
      clearTimeout(timer)
      return is
    }
    const waits = followATest()
    if (Number(manner) & SKIPS_WAITS) waits.skip()
    const ending = runOne(titles.join('::'), file, context).then((found) => (found ? 'passed' : 'missing'), () => 'failed')
    const is = await within(ending, Number(millis))
    if (is === 'stopped') {
      // It would wake up in the next test, and spoil that.
      stopped = true
      waits.skip()
      await within(ending, LONGEST_WINDING_UP)
    }
    waits.end()
    const shapes = [...seen].map(([place, { shapes }]) => [
      place,
      Object.fromEntries(Object.entries(shapes).map(([name, all]) => [name, [...all]])),
    ])
    const counts = { steps, clock, hits: [...(hits ?? [])], seen: shapes, departures: takeDepartures() }
    say({ is: stopped ? 'stopped' : is, ...counts, said: hex(said), can_skip_waits: hits !== null && canSkip() })
  }
}

const hear = (/** @type {string} */ words) => (said = words)
const hex = (/** @type {string} */ words) => Buffer.from(words.slice(0, LONGEST_WORDS)).toString('hex')

/**
 * Each term after a tab, if it is a number, a truth, a text or a list of those.
 * @param {(() => unknown)[]} terms
 */
function show(terms) {
  const isPlain = (/** @type {unknown} */ it) => !['list', 'unknown'].includes(shapeOf(it))
  const shown = (/** @type {() => unknown} */ term) => {
    try {
      const value = term()
      return [value].flat().every(isPlain) ? JSON.stringify(value ?? null).slice(0, LONGEST_SHOWN) : '?'
    } catch {
      return '?'
    }
  }
  return terms.map((term) => `\t${shown(term)}`).join('')
}

/**
 * Stands around an expression whose values regreen wants to know, and may choose.
 * @type {(terms: string, was: unknown) => unknown}
 */
function force(terms, was) {
  if (said.length < LONGEST_WORDS) said += `${clock}${show([() => was])}${terms}\n`
  const wanted = forced.shift()
  return wanted ? JSON.parse(wanted) : was
}

if (process.env.REGREEN_RUNNER) trackTimers()
Object.assign(process, {
  __regreen: { hit, step, hear, show, force, compare, enter, serve, adopt, adoptJests, apiOf, isOn: () => isOn },
})
