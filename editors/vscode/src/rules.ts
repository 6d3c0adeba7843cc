// What the user decides about the project's rules: a case to approve, a row to correct, a draft that is kept now.

import * as vscode from 'vscode'
import type { Documents } from './documents'
import type { Moved, Review, Row } from './protocol'
import type { Server } from './server'
import { harmless } from './text'

export class Rules implements vscode.Disposable {
  readonly changed = new vscode.EventEmitter<void>()
  private waiting?: { review: Review; reply: (approved: boolean) => void }
  private readonly subscriptions: vscode.Disposable[]

  constructor(
    private readonly server: Server,
    private readonly documents: Documents,
  ) {
    this.subscriptions = [
      server.reviewed.event((waiting) => this.show(waiting)),
      server.moved.event(closeTheDraft),
      server.stopped.event(() => this.decide(false)),
    ]
  }

  get review(): Review | undefined {
    return this.waiting?.review
  }

  decide(approved: boolean): void {
    if (!this.waiting) return
    this.waiting.reply(approved)
    this.waiting = undefined
    void this.documents.close('rules')
    this.changed.fire()
  }

  async correct(row: Row): Promise<void> {
    const prompt = harmless(`What should ${row.call} give? Write a value as code, or "raises" and an error.`)
    const result = await vscode.window.showInputBox({ title: 'Correct this row', prompt, value: row.expected })
    if (result !== undefined) await this.server.run('regreen.settleRow', { ...row, result })
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose()
  }

  private async show(waiting: NonNullable<Rules['waiting']>): Promise<void> {
    this.decide(false)
    this.waiting = waiting
    this.changed.fire()
    const { before, after } = waiting.review
    if (before !== after) await this.documents.compare('rules', 'What the case adds to', [{ path: '/.regreen/sketch.md', before, after }])
  }
}

/** Its text is in the approved file. A draft that was typed in since stays open. */
async function closeTheDraft({ uri, text }: Moved): Promise<void> {
  const draft = vscode.workspace.textDocuments.find((it) => it.uri.toString() === vscode.Uri.parse(uri).toString())
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs)
  const tab = tabs.find(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === draft?.uri.toString())
  if (!draft || !tab || draft.getText() !== text) return
  await vscode.window.showTextDocument(draft, tab.group.viewColumn)
  if (vscode.window.activeTextEditor?.document === draft) await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor')
}
