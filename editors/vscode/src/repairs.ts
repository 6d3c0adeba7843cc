// The repair in view. The server owns its state and edits the files; this only draws it and passes wishes on.

import * as vscode from 'vscode'
import type { Documents } from './documents'
import type { Progress } from './progress'
import type { Offer, Previewed, Target, Told } from './protocol'
import type { Server } from './server'
import { harmless } from './text'

const APPLY = 'regreen.apply'
const NAMES = { confirmed: 'Repair of', alternative: 'Another patch for', provisional: 'Provisional repair of', guess: 'Unconfirmed guess for', update: 'Update of' }

export class Repairs implements vscode.Disposable {
  /** True if there is something new to look at. */
  readonly changed = new vscode.EventEmitter<boolean>()
  /** Repairs of several tests can run at once; the one in view is the last to have begun or asked for attention. */
  private readonly all = new Map<string, Told>()
  private key?: string
  /** The offer whose diff was opened last. */
  private previewed?: number
  private readonly subscriptions: vscode.Disposable[]

  constructor(
    private readonly server: Server,
    private readonly documents: Documents,
    private readonly progress: Progress,
  ) {
    this.subscriptions = [
      server.told.event((told) => this.hear(told)),
      server.asked.event((question) => this.turnTo(keyOf(question), true)),
      server.previewed.event((previewed) => this.preview(previewed)),
      server.stopped.event(() => {
        this.all.clear()
        this.turnTo(undefined, false)
      }),
    ]
  }

  get told(): Told | undefined {
    return this.all.get(this.key ?? '')
  }

  async pick(): Promise<void> {
    const offers = this.told?.offers.filter(({ standing }) => standing === 'current') ?? []
    const items = offers.map(({ id, kind, summary, doubt }) => ({ id, label: harmless(summary), description: kind, detail: harmless(doubt ?? '') }))
    const chosen = await vscode.window.showQuickPick(items, { title: items.length ? 'Each of these passes the tests' : 'No repair is on offer' })
    if (chosen) await this.server.run('regreen.choose', chosen.id)
  }

  /** Runs one of the actions that the server has on offer for the patch in view. */
  async actOnThePatch(command: string, otherwise: string): Promise<void> {
    const action = this.told?.actions.find((it) => it.command === command)
    if (action) return this.act(command, action.arguments)
    void vscode.window.showInformationMessage(`regreen: ${otherwise}`)
  }

  /** Applying leaves the keyboard in the patched file, where Undo takes the patch back. */
  async act(command: string, values: unknown[]): Promise<void> {
    const edited = command === APPLY ? this.offer?.files.find(({ before }) => before) : undefined
    if (edited) await this.documents.close('patch')
    await this.server.run(command, ...values)
    if (!edited) return
    const after = edited.after.split('\n')
    const line = Math.max(0, edited.before.split('\n').findIndex((it, at) => it !== after[at]))
    await vscode.window.showTextDocument(vscode.Uri.parse(edited.uri), { selection: new vscode.Range(line, 0, line, 0) })
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose()
  }

  private get offer(): Offer | undefined {
    return this.told?.offers.find(({ id }) => id === this.told?.chosen)
  }

  private hear(told: Told): void {
    const [key, last] = [keyOf(told), this.all.get(keyOf(told))]
    this.all.set(key, told)
    const isNew = told.status !== last?.status || told.stage !== last.stage
    const isNews = isNew && told.status !== 'working' && this.progress.isAskedFor
    const takesTheView = isNews || (told.isBusy && !last?.isBusy) || (isNew && told.status === 'applied')
    if (takesTheView || key === this.key) this.turnTo(key, isNews)
  }

  private async preview({ id, offers, ...target }: Previewed): Promise<void> {
    this.previewed = id
    this.turnTo(keyOf(target), true)
    const offer = offers.find((it) => it.id === id)
    if (!offer) return
    const sides = offer.files.map(({ uri, before, after }) => ({ path: vscode.Uri.parse(uri).path, before, after }))
    await this.documents.compare('patch', NAMES[offer.kind], sides)
  }

  /** A diff stays open only while its patch is the one in view, and can be applied. */
  private turnTo(key: string | undefined, isNews: boolean): void {
    this.key = key
    if (this.offer?.standing !== 'current' || this.offer.id !== this.previewed) void this.documents.close('patch')
    this.progress.say(this.told?.news ?? '')
    this.changed.fire(isNews)
  }
}

function keyOf({ uri, test }: Target): string {
  return JSON.stringify([vscode.Uri.parse(uri).toString(), test])
}
