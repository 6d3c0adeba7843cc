// The verdict on the working tree, in Source Control.

import { posix } from 'node:path'
import * as vscode from 'vscode'
import type { Finding, Verdict } from './protocol'
import type { Server } from './server'
import { harmless } from './text'

const VIEW = 'regreen.verdict'

export class VerdictView implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>()
  private verdict?: Verdict
  private readonly view = vscode.window.createTreeView<vscode.TreeItem>(VIEW, {
    treeDataProvider: { onDidChangeTreeData: this.changed.event, getTreeItem: (row) => row, getChildren: (row) => (row ? [] : this.rows()) },
  })
  private readonly subscriptions: vscode.Disposable[]

  constructor(private readonly server: Server) {
    this.subscriptions = [this.view, server.judged.event((verdict) => this.draw(verdict)), server.stopped.event(() => this.draw(undefined))]
  }

  /** Source Control names the repository whose button was pressed. */
  async check(repository?: { rootUri?: vscode.Uri }): Promise<void> {
    const folders = vscode.workspace.workspaceFolders ?? []
    const named = folders.filter(({ uri }) => uri.path.startsWith(repository?.rootUri?.path ?? ''))
    const folder = named.length === 1 ? named[0] : await vscode.window.showWorkspaceFolderPick()
    if (!folder) return
    await vscode.commands.executeCommand(`${VIEW}.focus`)
    await this.server.run('regreen.gate', { uri: folder.uri.toString() })
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose()
  }

  private draw(verdict: Verdict | undefined): void {
    this.verdict = verdict
    this.view.description = verdict?.isStale ? 'out of date' : verdict?.report.outcome
    this.view.message = verdict && (verdict.isStale ? 'Files have changed since this verdict. Check again.' : verdict.report.message)
    this.changed.fire()
  }

  private rows(): vscode.TreeItem[] {
    if (!this.verdict) return []
    const { root, isStale, report } = this.verdict
    const row = (icon: string, colour: string) => ({ file, line, message }: Finding): vscode.TreeItem => ({
      label: `${posix.basename(file)}:${line}`,
      description: harmless(message),
      tooltip: `${file}:${line}\n${message}`,
      iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(isStale ? 'disabledForeground' : colour)),
      command: {
        title: 'Open',
        command: 'vscode.open',
        arguments: [vscode.Uri.joinPath(vscode.Uri.parse(root), file), { selection: new vscode.Range(Math.max(line - 1, 0), 0, Math.max(line - 1, 0), 0) }],
      },
    })
    const findings = report.findings?.filter((it) => !it.accepted_by) ?? []
    return [...findings.map(row('error', 'problemsErrorIcon.foreground')), ...(report.untested ?? []).map(row('info', 'problemsInfoIcon.foreground'))]
  }
}
