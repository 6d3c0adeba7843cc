// The newest repair, and what the user can do with it. Only the server edits a file to apply a patch.

import * as vscode from 'vscode'
import type { Documents } from './documents'
import type { Progress } from './progress'
import type { Choice, Evidence, Offer, Previewed, Question, Target, Told } from './protocol'
import type { Server } from './server'
import { harmless } from './text'

const NEWS = { current: 'patch ready', applied: 'patch applied', stale: 'patch out of date' }
const NEWS_OF_A_GUESS = { current: 'only a guess', applied: 'guess applied', stale: 'guess out of date' }

export class Repairs implements vscode.Disposable {
  /** True if there is something new to look at. */
  readonly changed = new vscode.EventEmitter<boolean>()
  /** Repairs of several tests can run at once; the one in view is the last to have spoken. */
  private readonly reports = new Map<string, Told>()
  private state: Evidence = {}
  private readonly subscriptions: vscode.Disposable[]

  constructor(
    private readonly server: Server,
    private readonly documents: Documents,
    private readonly progress: Progress,
  ) {
    this.subscriptions = [
      server.told.event((told) => this.hear(told)),
      server.asked.event((question) => this.ask(question)),
      server.previewed.event((previewed) => this.present(previewed)),
      server.stopped.event(() => this.forget()),
      progress.changed.event(() => this.update({})),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        const isPatched = this.offer?.files.some(({ uri }) => isAt(document, uri))
        if (isPatched && this.standing() !== this.state.standing) this.update({})
      }),
    ]
  }

  get evidence(): Evidence {
    return this.state
  }

  async preview(id: number): Promise<void> {
    this.update({ chosen: id }, true)
    if (this.offer) await this.documents.preview(this.offer)
  }

  async pick(): Promise<void> {
    const items = (this.state.told?.offers ?? []).map(({ id, summary }) => ({ id, label: harmless(summary), description: id === this.state.chosen ? 'in view' : '' }))
    const verified = this.state.told?.offers[0]?.doubt ? 'Guesses: nothing shows that one of these is right' : 'Each of these passed every gate'
    const title = this.state.told?.stage === 'provisional' ? 'Not yet fully verified' : verified
    const chosen = await vscode.window.showQuickPick(items, { title: items.length ? title : 'No repair is on offer' })
    if (chosen) await this.preview(chosen.id)
  }

  /** Leaves the keyboard in the patched file, where Undo takes the patch back. */
  async apply(): Promise<void> {
    const offer = this.offer
    if (!offer) return
    await this.documents.closePreview()
    await this.server.run('regreen.apply', offer.id)
    const edited = offer.files.find(({ before }) => before)
    if (edited) {
      const { start } = difference(edited.before, edited.after)
      const line = edited.before.slice(0, start).split('\n').length - 1
      await vscode.window.showTextDocument(vscode.Uri.parse(edited.uri), { selection: new vscode.Range(line, 0, line, 0) })
    }
  }

  async undo(): Promise<void> {
    if (!this.offer || this.standing() !== 'applied') {
      return void vscode.window.showInformationMessage("regreen: No file is just as a repair left it. Use the editor's own Undo.")
    }
    const edit = new vscode.WorkspaceEdit()
    for (const { uri, before } of this.offer.files) {
      const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri))
      const { start, end, text } = difference(document.getText(), spelledFor(document, before))
      edit.replace(document.uri, new vscode.Range(document.positionAt(start), document.positionAt(end)), text)
    }
    await vscode.workspace.applyEdit(edit)
  }

  async answer(choice: Choice): Promise<void> {
    const question = this.state.question?.id
    this.update({ question: undefined })
    if (question !== undefined) await this.server.run('regreen.answer', { question, choice })
  }

  async callWrong(): Promise<void> {
    await this.documents.closePreview()
    await this.server.run('regreen.correctPatch', this.state.chosen)
  }

  async again(): Promise<void> {
    await this.server.run('regreen.repair', { uri: this.state.told?.uri, test: this.state.told?.test })
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose()
  }

  private get offer(): Offer | undefined {
    return this.state.told?.offers.find(({ id }) => id === this.state.chosen)
  }

  private hear(told: Told): void {
    this.reports.set(keyOf(told), told)
    const { told: shown, chosen, question } = this.state
    const isSame = shown !== undefined && keyOf(shown) === keyOf(told)
    // The further survivors of a repair that is no longer in view can wait.
    if (!isSame && told.offers.length > 0) return
    if (told.stage === 'provisional') return this.update({ told, chosen: told.offers[0]?.id, question: undefined }, true)
    const isKept = told.offers.some(({ id }) => id === chosen)
    if (!isKept) void this.documents.closePreview()
    const isNews = told.stage !== 'located' && told.offers.length === 0
    this.update({ told, chosen: isKept ? chosen : undefined, question: told.offers.length > 0 ? question : undefined }, isNews)
  }

  private ask(question: Question): void {
    void this.documents.closePreview()
    this.update({ told: this.reports.get(keyOf(question)), question, chosen: undefined }, true)
  }

  private present({ id, offers, ...target }: Previewed): Promise<void> {
    const told = this.reports.get(keyOf(target))
    this.update({ told: told && { ...told, offers }, question: undefined })
    return this.preview(id)
  }

  private forget(): void {
    this.reports.clear()
    this.update({ told: undefined, question: undefined, chosen: undefined })
    void this.documents.closePreview()
  }

  private standing(): Evidence['standing'] {
    const files = this.offer?.files.map((file) => ({ ...file, document: vscode.workspace.textDocuments.find((it) => isAt(it, file.uri)) }))
    if (!files) return undefined
    if (files.every(({ document, after }) => document && document.getText() === spelledFor(document, after))) return 'applied'
    return files.every(({ document, before }) => !document || document.getText() === spelledFor(document, before)) ? 'current' : 'stale'
  }

  private update(change: Evidence, isNews = false): void {
    this.state = { ...this.state, ...change, isBusy: this.progress.isBusy }
    const standing = (this.state.standing = this.standing())
    const mark = this.state.told?.stage === 'provisional' ? 'provisional ' : ''
    this.progress.say(this.state.question ? 'a question' : standing ? mark + (this.offer?.doubt ? NEWS_OF_A_GUESS : NEWS)[standing] : '')
    this.changed.fire(isNews)
  }
}

function keyOf({ uri, test }: Target): string {
  return JSON.stringify([vscode.Uri.parse(uri).toString(), test])
}

function isAt(document: vscode.TextDocument, uri: string): boolean {
  return document.uri.toString() === vscode.Uri.parse(uri).toString()
}

/** A buffer has one kind of line ending. */
function spelledFor(document: vscode.TextDocument, text: string): string {
  return text.replace(/\r?\n/g, document.eol === vscode.EndOfLine.CRLF ? '\r\n' : '\n')
}

/** The one run of whole lines to replace, so that marks and folds elsewhere stay. */
function difference(from: string, to: string): { start: number; end: number; text: string } {
  const [old, wanted] = [from.split(/(?<=\n)/), to.split(/(?<=\n)/)]
  const most = Math.min(old.length, wanted.length)
  let [head, tail] = [0, 0]
  while (head < most && old[head] === wanted[head]) head++
  while (head + tail < most && old.at(-1 - tail) === wanted.at(-1 - tail)) tail++
  const offset = (lines: number): number => old.slice(0, lines).join('').length
  return { start: offset(head), end: offset(old.length - tail), text: wanted.slice(head, wanted.length - tail).join('') }
}
