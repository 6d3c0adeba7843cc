// Compares the values that several candidates have at one site, in a run that goes on with the first one's.
'use strict'

/** @typedef {{value: unknown, throws: boolean}} Result */

/** @type {Map<number, number>} */
let departures = new Map()
let ways = 0

/** @type {(expression: () => unknown) => Result} */
function resultOf(expression) {
  try {
    return { value: expression(), throws: false }
  } catch (error) {
    return { value: error, throws: true }
  }
}

/** @type {(a: Result, b: Result) => boolean} */
const areAlike = (a, b) =>
  a.throws === b.throws && (a.throws ? Object(a.value).name === Object(b.value).name : Object.is(a.value, b.value))

/** @param {(() => unknown)[]} expressions */
function compare(expressions) {
  const first = resultOf(expressions[0])
  /** @type {[Result, number][]} */
  const others = []
  for (const [at, expression] of expressions.entries()) {
    const result = at === 0 || departures.has(at) ? first : resultOf(expression)
    if (areAlike(result, first)) continue
    const way = others.find(([other]) => areAlike(result, other))?.[1] ?? ways++
    others.push([result, way])
    departures.set(at, way)
  }
  if (first.throws) throw first.value
  return first.value
}

/** By position, the expressions that have departed from the first since this was last asked. */
function takeDepartures() {
  const all = [...departures]
  departures = new Map()
  return all
}

module.exports = { compare, takeDepartures }
