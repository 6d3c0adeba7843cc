// Documents that exist only to be read: the two sides of a preview, and what a command has printed.

import { posix } from 'node:path'
import * as vscode from 'vscode'
import type { Offer } from './protocol'

const SCHEME = 'regreen'

export class Documents implements vscode.Disposable {
  private readonly texts = new Map<string, string>()
  private count = 0
  private readonly subscriptions = [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, { provideTextDocumentContent: (uri) => this.texts.get(uri.query) }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === SCHEME && this.texts.delete(uri.query)),
    vscode.window.tabGroups.onDidChangeTabs(() => vscode.commands.executeCommand('setContext', 'regreen.previewing', previews().length > 0)),
  ]

  /** Takes the place of the last one. It leaves the keyboard where it is, since the user may be typing. */
  async preview(offer: Offer): Promise<void> {
    const earlier = previews()
    const viewColumn = earlier[0]?.group.viewColumn ?? vscode.ViewColumn.Beside
    for (const { uri, before, after } of offer.files.toReversed()) {
      const { path } = vscode.Uri.parse(uri)
      const [left, right] = [before, after].map((text) => this.keep(path, text))
      const options = { viewColumn, preserveFocus: true, preview: false }
      await vscode.commands.executeCommand('vscode.diff', left, right, `Repair of ${posix.basename(path)}`, options)
    }
    const keys = new Set(earlier.map(keyOf))
    await vscode.window.tabGroups.close(previews().filter((tab) => keys.has(keyOf(tab))), true)
  }

  async closePreview(): Promise<void> {
    await vscode.window.tabGroups.close(previews())
  }

  async show(name: string, text: string): Promise<void> {
    await vscode.window.showTextDocument(this.keep(`/${name}`, text))
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose()
  }

  private keep(path: string, text: string): vscode.Uri {
    const query = String(++this.count)
    this.texts.set(query, text)
    return vscode.Uri.from({ scheme: SCHEME, path, query })
  }
}

function keyOf({ input }: vscode.Tab): string | undefined {
  return input instanceof vscode.TabInputTextDiff && input.modified.scheme === SCHEME ? input.modified.query : undefined
}

function previews(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter(keyOf)
}
