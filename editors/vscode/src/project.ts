// The side view of a project's sketch, pending cases and history, as the command line reports them.

import { posix } from 'node:path'
import * as vscode from 'vscode'
import type { Documents } from './documents'
import type { Program } from './program'
import { harmless } from './text'

interface Listing {
  outcome?: string
  message?: string
  file?: string
  clauses?: { id: string; title: string; line: number; text: string }[]
  cases?: { name: string; file: string; status: string; rule: string | null }[]
  runs?: { id: number; time: string; outcome: string; message: string; fate: string | null; patch: { summary: string } | null }[]
}

type Node = vscode.TreeItem & { children?: () => Promise<Node[]> | Node[] }

export class ProjectView implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>()
  private timer?: NodeJS.Timeout
  private readonly subscriptions: vscode.Disposable[]

  constructor(
    private readonly program: Program,
    private readonly documents: Documents,
    /** After these, the history may have changed. */
    news: vscode.Event<unknown>[],
  ) {
    const watcher = vscode.workspace.createFileSystemWatcher('**/.regreen/**')
    const events: vscode.Event<unknown>[] = [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete, vscode.workspace.onDidChangeWorkspaceFolders]
    this.subscriptions = [
      watcher,
      ...[...events, ...news].map((event) => event(() => this.refresh())),
      vscode.window.registerTreeDataProvider<Node>('regreen.project', {
        onDidChangeTreeData: this.changed.event,
        getTreeItem: (node) => node,
        getChildren: (node) => (node ? node.children?.() : this.top()),
      }),
    ]
  }

  /** Each refresh runs the program three times, so a burst of news gets one. */
  refresh(): void {
    clearTimeout(this.timer)
    this.timer = setTimeout(() => this.changed.fire(), 300)
  }

  async showOutput(name: string, words: string[], root?: string): Promise<void> {
    const file = vscode.window.activeTextEditor?.document.uri
    const near = file?.scheme === 'file' ? posix.dirname(file.fsPath) : vscode.workspace.workspaceFolders?.[0]?.uri.fsPath
    await this.documents.show(name, await this.program.output(words, root ?? near))
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose()
  }

  private top(): Node[] {
    const folders = vscode.workspace.workspaceFolders ?? []
    const all = folders.map(({ name, uri }) => group(name, () => this.sections(uri.fsPath)))
    return folders.length === 1 && folders[0] ? this.sections(folders[0].uri.fsPath) : all
  }

  private sections(root: string): Node[] {
    const open = (file: string, line: number): vscode.Command => ({
      title: 'Open',
      command: 'vscode.open',
      arguments: [vscode.Uri.file(posix.join(root, file)), { selection: new vscode.Range(line - 1, 0, line - 1, 0) }],
    })
    const section = (label: string, words: string[], empty: string, rows: (listing: Listing) => Node[] | undefined): Node =>
      group(label, async () => {
        const listing = parse(await this.program.output([...words, '--json'], root))
        const found = listing.outcome === 'error' ? [row(listing.message ?? '', 'error', listing.message)] : rows(listing)
        return found?.length ? found : [{ label: '', description: empty }]
      })
    return [
      section('Rules', ['sketch', 'show'], 'No rule yet', ({ clauses, file = '' }) =>
        clauses?.map(({ id, title, line, text }) => ({ ...row(title, 'law', text), description: id, command: open(file, line) })),
      ),
      section('Pending cases', ['case', 'list'], 'None', ({ cases }) =>
        cases?.filter(({ status }) => status === 'pending').map(({ name, file, rule }) => ({ ...row(name, 'question', rule), command: open(file, 1) })),
      ),
      section('History', ['history'], 'No run yet', ({ runs }) =>
        runs?.map(({ id, time, outcome, message, fate, patch }) => ({
          ...row(patch?.summary ?? message, patch ? 'pass' : 'circle-slash', `${time}\n${message}`),
          description: (fate ?? outcome).replace('_', ' '),
          command: { title: 'Show', command: 'regreen.showRun', arguments: [id, root] },
        })),
      ),
    ]
  }
}

function parse(output: string): Listing {
  try {
    return JSON.parse(output) as Listing
  } catch {
    return { outcome: 'error', message: output }
  }
}

function group(label: string, children: Node['children']): Node {
  return { label, children, collapsibleState: vscode.TreeItemCollapsibleState.Expanded }
}

function row(label: string, icon: string, tooltip?: string | null): Node {
  return { label: harmless(label), iconPath: new vscode.ThemeIcon(icon), tooltip: tooltip ?? undefined }
}
