// The language server's process, and all that passes to and from it.

import { PythonExtension } from '@vscode/python-extension'
import * as vscode from 'vscode'
import { LanguageClient, type LanguageClientOptions, RevealOutputChannelOn } from 'vscode-languageclient/node'
import { complete, modelOptions } from './models'
import type { Program } from './program'
import type { Progress } from './progress'
import type { Moved, Previewed, Question, Review, Told, Verdict } from './protocol'
import { harmless } from './text'

const LANGUAGES = ['python', 'javascript', 'javascriptreact', 'typescript', 'typescriptreact', 'rust', 'go', 'java']

export class Server {
  readonly told = new vscode.EventEmitter<Told>()
  readonly previewed = new vscode.EventEmitter<Previewed>()
  readonly asked = new vscode.EventEmitter<Question>()
  readonly reviewed = new vscode.EventEmitter<{ review: Review; reply: (approved: boolean) => void }>()
  readonly moved = new vscode.EventEmitter<Moved>()
  readonly judged = new vscode.EventEmitter<Verdict>()
  readonly stopped = new vscode.EventEmitter<void>()
  private client?: LanguageClient
  private starting = Promise.resolve()

  constructor(
    private readonly program: Program,
    private readonly progress: Progress,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Ends the one that runs, if there is one. */
  start(): Promise<void> {
    return (this.starting = this.starting.then(() => this.stop()).then(() => this.launch()))
  }

  async stop(): Promise<void> {
    const client = this.client
    this.client = undefined
    await client?.dispose().catch((error: unknown) => this.log.warn(String(error)))
    this.progress.endAll()
    this.stopped.fire()
  }

  /** Runs one of the server's commands. */
  async run(command: string, ...values: unknown[]): Promise<void> {
    await (this.client?.isRunning() ? this.starting : this.start())
    if (!this.client) return
    try {
      await this.configure()
      await this.client.sendRequest('workspace/executeCommand', { command, arguments: values })
    } catch (error) {
      void vscode.window.showWarningMessage(`regreen: ${harmless((error as Error).message)}`)
    }
  }

  private async launch(): Promise<void> {
    if (process.platform === 'win32') {
      return void vscode.window.showErrorMessage('regreen does not run on Windows. Open the project in WSL.')
    }
    const command = this.program.path()
    const executable = { command, args: ['lsp'], options: { env: await this.program.environment() } }
    const client = new LanguageClient('regreen', 'regreen', executable, this.options())
    client.onNotification('regreen/report', (told: Told) => this.told.fire(told))
    client.onNotification('regreen/preview', (previewed: Previewed) => this.previewed.fire(previewed))
    client.onNotification('regreen/question', (question: Question) => this.asked.fire(question))
    client.onNotification('regreen/moved', (moved: Moved) => this.moved.fire(moved))
    client.onNotification('regreen/verdict', (verdict: Verdict) => this.judged.fire(verdict))
    client.onRequest('regreen/review', (review: Review) => new Promise((resolve) => this.reviewed.fire({ review, reply: (approved) => resolve({ approved }) })))
    client.onRequest('regreen/complete', complete)
    // A server that has crashed starts again, and knows nothing of its jobs and offers.
    client.onDidChangeState(() => {
      this.progress.endAll()
      this.stopped.fire()
    })
    try {
      await client.start()
      this.client = client
      if (watches()) await this.configure()
    } catch (error) {
      const remedy = 'Check the setting regreen.path, or install the extension that was built for this system.'
      void vscode.window.showErrorMessage(harmless(`regreen: ${command} did not start (${String(error)}). ${remedy}`))
    }
  }

  private options(): LanguageClientOptions {
    return {
      documentSelector: [
        ...LANGUAGES.map((language) => ({ scheme: 'file', language })),
        { scheme: 'file', pattern: '**/{*.feature,.regreen/sketch.md}' },
      ],
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      initializationOptions: { shows: ['reports', 'patches', 'questions', 'reviews', 'verdicts', 'links'] },
      markdown: { isTrusted: { enabledCommands: ['regreen.settleRow', 'regreen.correctRow'] } },
      middleware: {
        executeCommand: (command, values: unknown[]) => this.run(command, ...values),
        provideCodeLenses: (document, token, next) =>
          vscode.workspace.getConfiguration('regreen').get('lenses') ? next(document, token) : [],
        handleWorkDoneProgress: (token, step, next) => {
          this.progress.follow(Number(String(token).split('/')[1]), step)
          // The library keeps a record of each token until its end.
          if (step.kind === 'end') next(token, step)
        },
      },
    }
  }

  /** Sent before each command too, so that a job has what the user has chosen by then. */
  async configure(): Promise<void> {
    const regreen = { interpreters: await interpreters(), watch: watches(), ...(await modelOptions()) }
    await this.client?.sendNotification('workspace/didChangeConfiguration', { settings: { regreen } })
  }
}

function watches(): boolean {
  return vscode.workspace.getConfiguration('regreen').get('watch', false)
}

/** By folder, those chosen in the Python extension. */
async function interpreters(): Promise<Record<string, string>> {
  const hasPython = vscode.workspace.textDocuments.some((document) => document.languageId === 'python')
  const extension = vscode.extensions.getExtension('ms-python.python')
  if (!extension || !(hasPython || extension.isActive)) return {}
  const { environments } = await PythonExtension.api()
  const chosen = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => [uri.fsPath, environments.getActiveEnvironmentPath(uri).path] as const)
  // A bare `python` is what it gives where nothing is chosen.
  return Object.fromEntries(chosen.filter(([, path]) => path.includes('/')))
}
