// Documents that exist only to be read: the two sides of a diff, and what a command has printed.

import { posix } from 'node:path'
import * as vscode from 'vscode'

const SCHEME = 'regreen'

/** What a diff is of. */
type Subject = 'patch' | 'rules'

export class Documents implements vscode.Disposable {
  private readonly texts = new Map<string, string>()
  private count = 0
  /** Opening and closing tabs takes a while, and must happen in the order in which it was asked for. */
  private busy: Promise<unknown> = Promise.resolve()
  private readonly subscriptions = [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, { provideTextDocumentContent: (uri) => this.texts.get(uri.query) }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === SCHEME && this.texts.delete(uri.query)),
    vscode.window.tabGroups.onDidChangeTabs(() => vscode.commands.executeCommand('setContext', 'regreen.previewing', diffs('patch').length > 0)),
  ]

  /** Takes the place of the last one. It leaves the keyboard where it is, since the user may be typing. */
  compare(subject: Subject, title: string, files: { path: string; before: string; after: string }[]): Promise<void> {
    return this.inTurn(async () => {
      const earlier = diffs(subject)
      const viewColumn = earlier[0]?.group.viewColumn ?? vscode.ViewColumn.Beside
      for (const { path, before, after } of files.toReversed()) {
        const [left, right] = [before, after].map((text) => this.keep(path, text).with({ fragment: subject }))
        const options = { viewColumn, preserveFocus: true, preview: false }
        await vscode.commands.executeCommand('vscode.diff', left, right, `${title} ${posix.basename(path)}`, options)
      }
      const keys = new Set(earlier.map((tab) => sideOf(tab)?.query))
      await vscode.window.tabGroups.close(diffs(subject).filter((tab) => keys.has(sideOf(tab)?.query)), true)
    })
  }

  close(subject: Subject): Promise<void> {
    return this.inTurn(async () => void (await vscode.window.tabGroups.close(diffs(subject), true)))
  }

  async show(name: string, text: string): Promise<void> {
    await vscode.window.showTextDocument(this.keep(`/${name}`, text))
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose()
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.busy.then(work)
    this.busy = Promise.allSettled([done])
    return done
  }

  private keep(path: string, text: string): vscode.Uri {
    const query = String(++this.count)
    this.texts.set(query, text)
    return vscode.Uri.from({ scheme: SCHEME, path, query })
  }
}

function sideOf({ input }: vscode.Tab): vscode.Uri | undefined {
  return input instanceof vscode.TabInputTextDiff && input.modified.scheme === SCHEME ? input.modified : undefined
}

function diffs(subject: Subject): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter((tab) => sideOf(tab)?.fragment === subject)
}
