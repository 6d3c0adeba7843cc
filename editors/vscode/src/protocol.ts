// What the server tells a plug-in beyond LSP, and what the extension and its evidence view tell each other.

export interface Gate {
  name: string
  status: 'passed' | 'failed' | 'skipped'
  detail: string
}

export interface Suspect {
  file: string
  line: number
  symbol: string
  score: number
  code: string
  reasons: string[]
}

export interface Scenario {
  name: string
  now: { status: string; detail?: string }
  with_patch: { status: string; detail?: string } | null
}

/** The fields of `regreen repair --json` that are shown. */
export interface Report {
  outcome: string
  message: string
  failure: string | null
  cause: { file: string; line: number; message: string } | null
  suspects: Suspect[]
  gates: Gate[]
  spec: { scenarios: Scenario[]; file: string | null } | null
  confidence: { level: string; reasons: string[] } | null
  views: { about: string; by: string; answer: string; reason: string }[]
  helpers: { command: string }[]
  notes: string[]
}

export interface Offer {
  id: number
  kind: 'confirmed' | 'alternative' | 'provisional' | 'guess' | 'update'
  standing: 'current' | 'applied' | 'stale'
  summary: string
  /** Those that it removes and adds, each with its sign. */
  lines: string[]
  /** Set for a guess: why it may be wrong. */
  doubt: string | null
  author: string | null
  gates: Gate[]
  files: { uri: string; before: string; after: string }[]
}

export interface Target {
  uri: string
  test: string[]
}

export interface Action {
  title: string
  command: string
  arguments: unknown[]
}

/** `regreen/report`: the whole state of one test's repair. */
export interface Told extends Target {
  root: string
  stage: 'located' | 'provisional' | 'specified' | 'concluded'
  status: 'working' | 'question' | 'ready' | 'applied' | 'stale' | 'outdated' | 'concluded' | 'idle'
  news: string
  headline: string
  isBusy: boolean
  report: Report
  offers: Offer[]
  /** The offer in view. */
  chosen: number | null
  question: Question | null
  actions: Action[]
}

/** `regreen/preview` */
export interface Previewed extends Target {
  id: number
  offers: Offer[]
}

/** `regreen/question` */
export interface Question extends Target {
  id: number
  text: string
  choices: string[]
  /** For each choice, the offers that give it. */
  leadsTo: number[][]
}

/** `regreen/review`: a case to approve, and the sketch before and after it. */
export interface Review {
  name: string
  feature: string
  notes: string[]
  before: string
  after: string
}

/** `regreen/moved`: a draft that is kept in the project now, as it was approved. */
export interface Moved {
  uri: string
  text: string
}

export interface Finding {
  file: string
  line: number
  message: string
}

/** `regreen/verdict` */
export interface Verdict {
  root: string
  isStale: boolean
  report: { outcome: string; message: string; findings?: (Finding & { accepted_by: string | null })[]; untested?: Finding[] }
}

/** A generated row of a spec, as a hover's link has it. */
export interface Row {
  call: string
  expected: string
}

/** `regreen/complete` */
export interface Completion {
  model: string
  messages: { role: string; content: string }[]
}

export type Choice = number | 'none' | 'skip'

/** All that the evidence view shows. */
export interface Evidence {
  told?: Told
  review?: Review
}

export type Wish =
  | { kind: 'ready' | 'spec' | 'cause' }
  | { kind: 'act'; command: string; arguments: unknown[] }
  | { kind: 'answer'; question: number; choice: Choice }
  | { kind: 'review'; approved: boolean }
  | { kind: 'suspect'; at: number }
