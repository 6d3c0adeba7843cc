// The evidence view: what broke and why, the question or the patch, and the evidence.

import type { Evidence, Gate, Offer, Question, Report, Review, Scenario, Suspect, Told } from '../protocol'
import { button, type Child, editor, element, gherkin, prose, section } from './elements'

const MOST_SUSPECTS = 5
const MOST_ROWS = 4
const MOST_LINES = 8
const MARKS = { passed: '✓', failed: '✗', skipped: '–' }
const CHECKS: Record<string, string> = {
  scope: 'Leaves tests and settings alone',
  compile: 'Compiles',
  target: 'The red test',
  spec: 'The spec',
  'regression-set': 'Your approved cases',
  sketch: 'Your rules',
  suite: 'The whole suite',
  secrets: 'Adds no secret',
  sast: 'Security rules',
  dependencies: 'Dependencies',
  grounding: 'Its names exist',
  overfit: 'Not tailored to the tests',
}
const BADGES = { confirmed: '✓ Confirmed patch', alternative: 'Another patch', provisional: '… Provisional patch', guess: '? Only a guess', update: '✎ Update of the test' }

window.addEventListener('message', ({ data }: MessageEvent<Evidence>) => {
  const focused = document.activeElement?.id
  const opened = [...document.querySelectorAll('details[open]')].map((it) => it.firstElementChild?.id ?? '')
  document.querySelector('main')?.replaceWith(element('main', ...page(data)))
  for (const id of opened) document.getElementById(id)?.parentElement?.setAttribute('open', '')
  if (focused && document.hasFocus()) document.getElementById(focused)?.focus()
})
editor.postMessage({ kind: 'ready' })

function page({ told, review }: Evidence): Child[] {
  if (review) return [reviewing(review)]
  if (!told) return [element('p', 'Put the cursor in a red test, and choose ', element('b', 'Repair failing test'), ' or press Ctrl+Alt+R.')]
  const { report, offers, question, status } = told
  const offer = status === 'question' ? undefined : offers.find(({ id }) => id === told.chosen)
  const isCurrent = offer?.standing !== 'stale'
  const others = status === 'question' ? [] : offers.filter(({ standing }) => standing === 'current')
  const checked = offer?.gates ?? (offers.length > 0 ? [] : report.gates)
  return [
    heading(told),
    status === 'question' && question && asking(question, offers),
    offer ? patch(offer, told) : actions(told),
    others.length > (offer?.standing === 'current' ? 1 : 0) && list(others, told.chosen),
    isCurrent && status !== 'question' && report.spec && spec(report.spec),
    isCurrent && checked.length > 0 && gates(checked, offer !== undefined, told.stage === 'provisional' && told.isBusy),
    report.suspects.length > 0 && section('Suspects', ...report.suspects.slice(0, MOST_SUSPECTS).map(suspect)),
    report.views.length > 0 && section("A model's view, which approves nothing", ...report.views.map(({ by, answer, reason }) => element('p', `${by}: `, element('b', answer), '. ', ...prose(reason)))),
    report.helpers.length > 0 && section('To ask an agent or a model on this machine', ...report.helpers.map(({ command }) => element('p', element('code', command)))),
    report.notes.length > 0 && section('Notes', ...report.notes.map((note) => element('p.faint', ...prose(note)))),
  ]
}

function heading({ uri, test, report: { failure, cause }, headline, status }: Told): HTMLElement {
  const isRepeated = cause !== null && headline.startsWith(cause.message)
  const words = element('p', ...prose(headline))
  words.role = 'status'
  return element(
    'header',
    element('h1', test.join(' › ') || decodeURIComponent(uri.split('/').at(-1) ?? '')),
    failure && status !== 'applied' && element('p.failure', failure),
    cause && !isRepeated && status !== 'applied' && button('row.cause', { kind: 'cause' }, element('span', ...prose(cause.message))),
    words,
  )
}

function asking({ id, text, choices, leadsTo }: Question, offers: Offer[]): HTMLElement {
  const choice = (result: string, at: number): HTMLElement => {
    const offer = offers.find((it) => it.id === leadsTo[at]?.[0])
    return element(
      'div.choice',
      button('primary.result', { kind: 'answer', question: id, choice: at + 1 }, result),
      element('p', ...prose(offer ? offer.summary : 'As the code is now. Another patch is sought.')),
      offer && lines(offer),
    )
  }
  const made = section(
    'Question',
    element('p', ...prose(text)),
    ...choices.map(choice),
    element(
      'div.buttons',
      button('secondary', { kind: 'answer', question: id, choice: 'none' }, 'None of these'),
      button('secondary', { kind: 'answer', question: id, choice: 'skip' }, 'Skip'),
    ),
    element('p.faint', 'Your answer is kept in .regreen, and every later patch must agree with it.'),
  )
  made.className = 'question'
  return made
}

function reviewing({ name, feature, notes, before, after }: Review): HTMLElement {
  const made = section(
    'A case to approve',
    element('h1', name),
    element('p', 'Every later patch must pass it. ', before === after ? 'The rules say this already.' : 'The diff shows what it adds to the rules.'),
    ...notes.map((note) => element('p.doubt', ...prose(note))),
    element('div.buttons', button('primary', { kind: 'review', approved: true }, 'Approve'), button('secondary', { kind: 'review', approved: false }, 'Not now')),
    gherkin(feature),
  )
  made.className = 'question'
  return made
}

function patch(offer: Offer, told: Told): HTMLElement {
  const { kind, standing, summary, author, doubt } = offer
  const confidence = kind === 'confirmed' && standing !== 'stale' && offer.id === told.offers[0]?.id && told.report.confidence
  return element(
    `section.patch.${standing === 'stale' ? 'stale' : kind}`,
    element('p.badge', standing === 'stale' ? 'Out of date' : BADGES[kind]),
    element('p', ...prose(summary)),
    lines(offer),
    doubt && element('p.doubt', element('b', 'Unconfirmed. '), ...prose(doubt)),
    actions(told),
    confidence && element('p.faint', `Confidence is ${confidence.level}: `, ...prose(confidence.reasons.join('; ')), '.'),
    author && element('p.faint', `By ${author}`),
  )
}

function lines(offer: Offer): HTMLElement {
  const depth = Math.min(...offer.lines.map((it) => it.slice(1).search(/\S/)).filter((at) => at >= 0))
  const line = (text: string): HTMLElement => element(text.startsWith('+') ? 'div.added' : 'div.removed', `${text[0]} ${text.slice(1 + depth)}`)
  return element('div.lines', ...offer.lines.slice(0, MOST_LINES).map(line), offer.lines.length > MOST_LINES && element('div.faint', '…'))
}

/** No guess gets a button that stands out. */
function actions({ actions: all, offers, chosen, status }: Told): HTMLElement {
  const isAGuess = status === 'ready' && offers.find(({ id }) => id === chosen)?.kind === 'guess'
  const each = all.map(({ title, ...action }, at) => button(at === 0 && !isAGuess ? 'primary' : 'secondary', { kind: 'act', ...action }, title))
  return element('div.buttons', ...each)
}

function gates(all: Gate[], hasPatch: boolean, isSuiteRunning: boolean): HTMLElement {
  const row = ({ name, status, detail }: Gate): HTMLElement => {
    const mark = element(`span.mark.${status}`, MARKS[status])
    mark.ariaHidden = 'true'
    const summary = element('summary', mark, CHECKS[name] ?? name, element('span.faint.end', isSuiteRunning && name === 'suite' ? 'running' : status))
    summary.id = `gate-${name}`
    return element('details', summary, element('p.faint', ...prose(detail)))
  }
  return section(hasPatch ? 'Checks' : 'Checks, on the best patch that was rejected', ...all.map(row))
}

function list(offers: Offer[], chosen: number | null): HTMLElement {
  const row = ({ id, summary, kind }: Offer): HTMLElement => {
    const made = button('row', { kind: 'act', command: 'regreen.choose', arguments: [id] }, element('span', ...prose(summary)), element('span.faint.end', kind))
    made.id += 'row'
    made.ariaCurrent = String(id === chosen)
    return made
  }
  if (offers[0]?.kind !== 'confirmed') return section('All that pass the tests', ...offers.map(row))
  const summary = element('summary.faint', 'Other patches that pass the tests…')
  summary.id = 'others'
  return element('details.others', summary, ...offers.map(row))
}

function suspect({ file, line, score, code, reasons }: Suspect, at: number): HTMLElement {
  const place = element('span.place', element('span.code', code.trim()), element('span.faint', `${file}:${line}`))
  const made = button('row.heat', { kind: 'suspect', at }, place, element('span.end', score.toFixed(2)))
  made.title = reasons.join('; ')
  made.style.setProperty('--heat', String(score))
  return made
}

function spec({ scenarios, file }: NonNullable<Report['spec']>): HTMLElement {
  const difference = ({ now, with_patch: patched }: Scenario): string =>
    now.status !== 'passed' ? `now ${now.detail ?? 'it fails'}` : patched && patched.status !== 'passed' ? `with the patch ${patched.detail ?? 'it fails'}` : ''
  const rows = (title: string, all: Scenario[]): Child =>
    all.length > 0 && section(title, ...all.slice(0, MOST_ROWS).map((it) => element('p', element('span.code', it.name), element('div.faint', difference(it)))))
  return element(
    'div',
    rows('What changes', scenarios.filter(difference)),
    rows('What stays', scenarios.filter((it) => !difference(it))),
    file && element('div.buttons', button('secondary', { kind: 'spec' }, 'Open spec')),
  )
}
