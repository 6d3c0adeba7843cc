// The evidence view's frame. It is sent data, never markup.

import { posix } from 'node:path'
import * as vscode from 'vscode'
import type { Evidence, Wish } from './protocol'
import type { Repairs } from './repairs'
import type { Rules } from './rules'
import type { Server } from './server'

const VIEW = 'regreen.evidence'

export class EvidenceView implements vscode.WebviewViewProvider, vscode.Disposable {
  private view?: vscode.WebviewView
  private readonly subscriptions: vscode.Disposable[]

  constructor(
    private readonly home: vscode.Uri,
    private readonly server: Server,
    private readonly repairs: Repairs,
    private readonly rules: Rules,
  ) {
    this.subscriptions = [
      vscode.window.registerWebviewViewProvider(VIEW, this),
      repairs.changed.event((isNews) => this.draw(isNews)),
      rules.changed.event(() => this.draw(rules.review !== undefined)),
    ]
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = (this.view = view)
    const [style, script] = ['media/view.css', 'dist/view.js'].map((path) => webview.asWebviewUri(vscode.Uri.joinPath(this.home, path)).toString())
    webview.options = { enableScripts: true, localResourceRoots: [this.home] }
    webview.html = `<!doctype html><html lang="en"><meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}">
      <link rel="stylesheet" href="${style}"><body><main></main><script src="${script}"></script></body></html>`
    webview.onDidReceiveMessage((wish: Wish) => this.grant(wish))
    view.onDidDispose(() => (this.view = undefined))
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose()
  }

  private draw(isNews: boolean): void {
    const evidence: Evidence = { told: this.repairs.told, review: this.rules.review }
    void this.view?.webview.postMessage(evidence)
    if (isNews && !this.view?.visible) void vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true })
  }

  private grant(wish: Wish): unknown {
    const report = this.repairs.told?.report
    switch (wish.kind) {
      case 'ready':
        return this.draw(false)
      case 'act':
        return this.repairs.act(wish.command, wish.arguments)
      case 'answer':
        return this.server.run('regreen.answer', { question: wish.question, choice: wish.choice })
      case 'review':
        return this.rules.decide(wish.approved)
      case 'cause':
        return this.open(report?.cause?.file, report?.cause?.line)
      case 'spec':
        return this.open(report?.spec?.file, 1)
      case 'suspect':
        return this.open(report?.suspects[wish.at]?.file, report?.suspects[wish.at]?.line)
    }
  }

  private async open(file: string | null | undefined, line = 1): Promise<void> {
    const root = this.repairs.told?.root
    if (!root || !file) return
    const uri = vscode.Uri.file(posix.resolve(vscode.Uri.parse(root).path, file))
    await vscode.window.showTextDocument(uri, { selection: new vscode.Range(line - 1, 0, line - 1, 0), viewColumn: vscode.ViewColumn.One })
  }
}
