// Skips the time that a test of a page spends only waiting for timers: a mocked request's delay, or the second for
// which Testing Library looks for an element in vain. The clocks jump along.
'use strict'

const { AsyncResource } = require('node:async_hooks')
const { existsSync, readFileSync, readdirSync } = require('node:fs')
const { performance } = require('node:perf_hooks')

/** @typedef {{due: number, period: number | null, fire: () => void}} Pending */

const { setTimeout, setInterval, clearTimeout, clearInterval, Date } = globalThis
const realNow = performance.now.bind(performance)
/** A longer timer is a runner's or a cache's, and no test waits for it. */
const LONGEST_SKIP = 5000
const QUIET_TICKS = 2
const IDLE_RESOURCES = new Set(['Timeout', 'MessagePort', 'PipeWrap', 'TTYWrap'])

/** @type {Map<NodeJS.Timeout, Pending> | null} */
let timers = null
let skipped = 0
/** @type {any} */
let realm = globalThis
/** @type {WeakSet<object>} */
const shifted = new WeakSet()

const now = () => realNow() + skipped

/** @type {(start: any, repeats: boolean) => any} */
const tracked = (start, repeats) =>
  new Proxy(start, {
    apply(_, __, [callback, delay, ...given]) {
      const timer = start(callback, delay, ...given)
      const [wait, fire] = [Math.max(Number(delay) || 1, 1), () => callback.apply(timer, given)]
      timers?.set(timer, { due: now() + wait, period: repeats ? wait : null, fire: AsyncResource.bind(fire) })
      return timer
    },
  })

/** Before the runner is loaded, since it keeps these functions. */
function trackTimers() {
  Object.assign(globalThis, { setTimeout: tracked(setTimeout, false), setInterval: tracked(setInterval, true) })
}

/** @param {object} global The test file's own, where that is not the process's. */
function setRealm(global) {
  realm = global
}

/** Only Linux tells whether another thread is at work. */
function canSkip() {
  return realm.document !== undefined && existsSync('/proc/thread-self')
}

/** @type {(pid: number | string) => number} */
function busyThreads(pid) {
  const busyAt = (/** @type {string} */ thread) => {
    const read = (/** @type {string} */ name) => readFileSync(`/proc/${pid}/task/${thread}/${name}`, 'latin1')
    const children = read('children').split(' ').filter(Boolean)
    return children.reduce((sum, child) => sum + busyThreads(child), Number(/\) [RD] /.test(read('stat'))))
  }
  try {
    return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + busyAt(thread), 0)
  } catch {
    return Infinity
  }
}

const activeTimers = () => process.getActiveResourcesInfo().filter((it) => it === 'Timeout').length

/**
 * Unless something else could end the wait: input, another thread, or a timer beyond so many that were there before.
 * @type {(all: Map<NodeJS.Timeout, Pending>, others: number) => void}
 */
function fireTheNext(all, others) {
  // Node.js marks a timer that has fired or been cleared.
  const live = [...all].filter(([timer]) => timer.hasRef() && !(/** @type {any} */ (timer)._destroyed))
  const awaitsInput = process.getActiveResourcesInfo().some((it) => !IDLE_RESOURCES.has(it))
  if (awaitsInput || activeTimers() > live.length + others || busyThreads('self') > 1) return
  const [timer, next] = live.sort(([, a], [, b]) => a.due - b.due)[0] ?? []
  if (!timer || next.due - now() > LONGEST_SKIP) return
  skipped += Math.max(next.due - now(), 0)
  if (next.period === null) {
    clearTimeout(timer)
  } else {
    next.due = now() + next.period
    timer.refresh()
  }
  next.fire()
}

/** @param {{now: () => number}} clock */
function shift(clock) {
  // A test's fake clock is its own business.
  if (shifted.has(clock) || 'isFake' in clock) return
  const real = clock.now.bind(clock)
  clock.now = () => real() + Math.ceil(skipped)
  shifted.add(clock)
}

/** Follows the timers of one test. Waits are skipped from the call of `skip` to that of `end`. */
function followATest() {
  // The ticker and the test's time limit are two more.
  const [all, others] = [(timers = new Map()), activeTimers() + 2]
  /** @type {NodeJS.Timeout | undefined} */
  let ticker
  let [quiet, idle] = [0, Infinity]
  const tick = () => {
    quiet = performance.nodeTiming.idleTime > idle ? quiet + 1 : 0
    idle = performance.nodeTiming.idleTime
    if (quiet < QUIET_TICKS) return
    quiet = 0
    fireTheNext(all, others)
  }
  return {
    skip() {
      for (const clock of [Date, performance, realm === globalThis ? Date : realm.Date]) shift(clock)
      ticker ??= setInterval(tick, 1)
    },
    end() {
      clearInterval(ticker)
      ;[timers, skipped] = [null, 0]
    },
  }
}

module.exports = { canSkip, followATest, setRealm, trackTimers }
