/**
 * Runs the steps of a scenario, and says at which one it fails.
 * @param {(spec: any) => Promise<void>} steps
 */
async function RegreenSpec(steps) {
  const unmet = (/** @type {string} */ words) => Object.assign(new Error(words), { name: 'AssertionError' })
  /** @type {(value: any) => string} */
  const show = (value) => {
    if (typeof value === 'string') return JSON.stringify(value)
    if (typeof value === 'bigint') return `${value}n`
    if (typeof value === 'function') return `<function ${value.name}>`
    if (value === null || typeof value !== 'object') return String(value)
    if (Array.isArray(value)) return `[${Array.from(value, show).join(', ')}]`
    const kind = Object.prototype.toString.call(value).slice('[object '.length, -1)
    if (kind === 'Date') return `new Date(${value.getTime()})`
    if (kind === 'Map' || kind === 'Set') return `new ${kind}([${Array.from(value, show).sort().join(', ')}])`
    const fields = Object.keys(value).sort().map((key) => `${JSON.stringify(key)}: ${show(value[key])}`)
    return `${kind === 'Object' ? '' : `<${kind} ${value}>`}{${fields.join(', ')}}`
  }
  /** @type {(value: any, path: string[], isExpected: boolean) => unknown} */
  const pick = (value, path, isExpected) => {
    if (path.length === 0) return value
    if (Array.isArray(value)) return value.map((item) => pick(item, path, isExpected))
    if (isExpected && !(path[0] in Object(value))) throw unmet(`the expected value has no field ${path[0]}`)
    return pick(value?.[path[0]], path.slice(1), isExpected)
  }
  const spec = {
    step: 0,
    /** @type {any} */
    result: undefined,
    hasRaised: false,
    /** @type {(expected: unknown, field: string) => boolean} */
    same(expected, field) {
      const path = field === '' ? [] : field.split('.')
      return show(pick(spec.result, path, false)) === show(pick(expected, path, true))
    },
    /** @param {boolean} isRight */
    returned(isRight) {
      if (!isRight) throw unmet(`it returns ${show(spec.result)}`)
    },
    /** @param {string} kind */
    raised(kind) {
      spec.returned(spec.hasRaised)
      for (let it = Object(spec.result); it !== null; it = Object.getPrototypeOf(it)) {
        if (it.constructor?.name === kind || it.name === kind) return
      }
      throw spec.result
    },
    /** @param {unknown} isTrue */
    holds(isTrue) {
      if (!isTrue) throw unmet('')
    },
  }
  try {
    await steps(spec)
  } catch (error) {
    const { name, message } = Object(error)
    const words = `scenario step ${spec.step}: ${name ?? 'Error'}: ${message ?? error}`
    // The words are heard here.
    throw new Error(words, { cause: error })
  }
}

module.exports = RegreenSpec
