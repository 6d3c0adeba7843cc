// The evidence view: the question, the patch, its gates, the vote, the suspects and the spec.

import type { Evidence, Gate, Offer, Question, Report, Suspect, Told } from '../protocol'
import { button, type Child, editor, element, gherkin, prose, section } from './elements'

const MOST_SUSPECTS = 8
const MARKS = { passed: '✓', failed: '✗', skipped: '–' }

window.addEventListener('message', ({ data }: MessageEvent<Evidence>) => {
  const focused = document.activeElement?.id
  const opened = [...document.querySelectorAll('details[open]')].map((it) => it.firstElementChild?.id ?? '')
  document.querySelector('main')?.replaceWith(element('main', ...page(data)))
  for (const id of opened) document.getElementById(id)?.parentElement?.setAttribute('open', '')
  if (focused && document.hasFocus()) document.getElementById(focused)?.focus()
})
editor.postMessage({ kind: 'ready' })

function page({ told, question, chosen, standing, isBusy }: Evidence): Child[] {
  if (!told) return [element('p', 'Put the cursor in a red test, and choose ', element('b', 'Repair failing test'), ' or press Ctrl+Alt+R.')]
  const { report, offers } = told
  const offer = offers.find(({ id }) => id === chosen)
  const checked = (offer ?? offers[0] ?? report).gates
  return [
    heading(told, isBusy),
    question && asking(question),
    offer && patch(offer, standing),
    checked.length > 0 && gates(checked, offers.length > 0, told.stage === 'provisional' && isBusy),
    offers.length > 0 && told.stage !== 'provisional' && vote(offers, chosen, report),
    report.suspects.length > 0 && section('Suspects', ...report.suspects.slice(0, MOST_SUSPECTS).map(suspect)),
    report.spec && spec(report.spec),
    report.views.length > 0 && section("A model's view, which approves nothing", ...report.views.map(({ by, answer, reason }) => element('p', `${by}: `, element('b', answer), '. ', ...prose(reason)))),
    report.helpers.length > 0 && section('To ask an agent or a model on this machine', ...report.helpers.map(({ command }) => element('p', element('code', command)))),
    report.notes.length > 0 && section('Notes', ...report.notes.map((note) => element('p.faint', ...prose(note)))),
  ]
}

function heading({ uri, test, stage, report, offers }: Told, isBusy = false): HTMLElement {
  const waiting = isBusy ? 'Working on it…' : 'Stopped before a patch was found.'
  const early = `This patch is provisional, not yet fully verified: the whole suite ${isBusy ? 'is still running' : 'did not finish'}.`
  const status = element('p', ...prose(stage === 'located' ? waiting : stage === 'provisional' ? early : offers.length > 0 && report.outcome !== 'unconfirmed' ? '' : report.message))
  status.role = 'status'
  return element(
    'header',
    element('h1', test.join(' › ') || decodeURIComponent(uri.split('/').at(-1) ?? '')),
    report.failure && element('p.failure', report.failure),
    status,
  )
}

function asking({ text, choices }: Question): HTMLElement {
  const made = section(
    'Question',
    element('p', ...prose(text)),
    element(
      'div.buttons',
      ...choices.map((result, at) => button('primary.result', { kind: 'answer', choice: at + 1 }, result)),
      button('secondary', { kind: 'answer', choice: 'none' }, 'None of these'),
      button('secondary', { kind: 'answer', choice: 'skip' }, 'Skip'),
    ),
    element('p.faint', 'Your answer is kept in .regreen, and gates every later patch.'),
  )
  made.className = 'question'
  return made
}

function patch({ id, summary, author, doubt }: Offer, standing: Evidence['standing']): HTMLElement {
  const wrong = button('secondary', { kind: 'wrong' }, 'It is wrong…')
  const [note, ...buttons] = {
    current: ['', button(doubt ? 'secondary' : 'primary', { kind: 'apply' }, doubt ? 'Apply this guess' : 'Apply'), button('secondary', { kind: 'preview', id }, 'Diff'), wrong],
    applied: ['Applied in the editor.', button('primary', { kind: 'undo' }, 'Undo'), wrong],
    stale: ['The file has changed since this patch was verified.', button('primary', { kind: 'again' }, 'Repair again')],
  }[standing ?? 'current']
  return section(
    doubt ? 'Guess' : 'Patch',
    element('p', ...prose(summary)),
    doubt && element('p', element('b', 'Unconfirmed. '), ...prose(doubt)),
    author && element('p.faint', `By ${author}`),
    element('div.buttons', ...buttons),
    note && element('p.faint', note),
  )
}

function gates(all: Gate[], hasPatch: boolean, isSuiteRunning = false): HTMLElement {
  const row = ({ name, status, detail }: Gate): HTMLElement => {
    const mark = element(`span.mark.${status}`, MARKS[status])
    mark.ariaHidden = 'true'
    const summary = element('summary', mark, name, element('span.faint.end', isSuiteRunning && name === 'suite' ? 'running' : status))
    summary.id = `gate-${name}`
    return element('details', summary, element('p.faint', ...prose(detail)))
  }
  return section(hasPatch ? 'Gates' : 'Gates, on the best patch that was rejected', ...all.map(row))
}

function vote(offers: Offer[], chosen: number | undefined, { confidence }: Report): HTMLElement {
  const row = ({ id, summary, votes }: Offer): HTMLElement => {
    const made = button('row', { kind: 'preview', id }, element('span', ...prose(summary)), element('span.faint.end', `${votes} vote${votes === 1 ? '' : 's'}`))
    made.id += 'row'
    made.ariaCurrent = String(id === chosen)
    return made
  }
  return section(
    offers[0]?.doubt ? 'Guesses' : 'Vote',
    confidence && element('p', 'Confidence is ', element('b', confidence.level), ': ', ...prose(confidence.reasons.join('; ')), '.'),
    ...offers.map(row),
  )
}

function suspect({ file, line, score, code, reasons }: Suspect, at: number): HTMLElement {
  const place = element('span.place', element('span.code', code.trim()), element('span.faint', `${file}:${line}`))
  const made = button('row.heat', { kind: 'suspect', at }, place, element('span.end', score.toFixed(2)))
  made.title = reasons.join('; ')
  made.style.setProperty('--heat', String(score))
  return made
}

function spec({ text, verification, detail, file }: NonNullable<Report['spec']>): HTMLElement {
  return section(
    'Spec',
    element('p', element('b', verification), ': ', ...prose(detail)),
    gherkin(text),
    file && element('div.buttons', button('secondary', { kind: 'spec' }, 'Open spec')),
  )
}
