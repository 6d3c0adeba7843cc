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

/** The fields of `regreen repair --json` that are shown. */
export interface Report {
  outcome: string
  message: string
  failure: string | null
  suspects: Suspect[]
  gates: Gate[]
  spec: { text: string; verification: string; detail: string; file: string | null } | null
  confidence: { level: string; reasons: string[] } | null
  views: { about: string; by: string; answer: string; reason: string }[]
  helpers: { command: string }[]
  notes: string[]
}

export interface Offer {
  id: number
  summary: string
  /** Set for a guess: why it may be wrong. */
  doubt: string | null
  votes: number
  author: string | null
  gates: Gate[]
  files: { uri: string; before: string; after: string }[]
}

export interface Target {
  uri: string
  test: string[]
}

/** `regreen/report`. The outcome means nothing while the stage is `located` or `provisional`. */
export interface Told extends Target {
  root: string
  stage: 'located' | 'provisional' | 'specified' | 'concluded'
  report: Report
  offers: Offer[]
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
  question?: Question
  /** The offer in view. */
  chosen?: number
  standing?: 'current' | 'applied' | 'stale'
  /** A job is under way. */
  isBusy?: boolean
}

export type Wish =
  | { kind: 'ready' | 'apply' | 'undo' | 'wrong' | 'spec' | 'again' }
  | { kind: 'preview'; id: number }
  | { kind: 'answer'; choice: Choice }
  | { kind: 'suspect'; at: number }
