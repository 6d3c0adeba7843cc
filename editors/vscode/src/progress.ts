// The jobs under way: each that the user asked for has a notification with a cancel button, which plain LSP progress lacks, and all share a status item.

import * as vscode from 'vscode'
import type { WorkDoneProgressBegin, WorkDoneProgressEnd, WorkDoneProgressReport } from 'vscode-languageclient/node'
import { harmless } from './text'

interface Job {
  stage: string
  percentage: number
  isAskedFor: boolean
  bar?: vscode.Progress<{ message?: string; increment?: number }>
  end?: () => void
}

export class Progress implements vscode.Disposable {
  /** A job has begun or ended. */
  readonly changed = new vscode.EventEmitter<void>()
  private readonly jobs = new Map<number, Job>()
  private readonly item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Left)
  private news = ''

  constructor(private readonly cancel: (job: number) => void) {
    this.item.name = 'regreen'
    this.item.command = 'regreen.evidence.focus'
    this.item.tooltip = 'Show the evidence of the last repair'
    this.draw()
    this.item.show()
  }

  /** Whether the user waits for a job. */
  get isAskedFor(): boolean {
    return [...this.jobs.values()].some((job) => job.isAskedFor)
  }

  follow(id: number, step: WorkDoneProgressBegin | WorkDoneProgressReport | WorkDoneProgressEnd): void {
    const job = this.jobs.get(id)
    if (step.kind === 'begin') {
      this.begin(id, harmless(step.title), step.cancellable ?? false)
    } else if (step.kind === 'end') {
      job?.end?.()
      this.jobs.delete(id)
      this.changed.fire()
    } else if (job) {
      const percentage = Math.max(job.percentage, step.percentage ?? 0)
      job.bar?.report({ message: step.message, increment: percentage - job.percentage })
      Object.assign(job, { percentage, stage: step.message ?? job.stage })
    }
    this.draw()
  }

  endAll(): void {
    for (const id of this.jobs.keys()) this.follow(id, { kind: 'end' })
  }

  /** What the status item says while nothing runs. */
  say(news: string): void {
    this.news = news
    this.draw()
  }

  dispose(): void {
    this.item.dispose()
  }

  private begin(id: number, title: string, isAskedFor: boolean): void {
    const job: Job = { stage: title, percentage: 0, isAskedFor }
    const ended = new Promise<void>((resolve) => (job.end = resolve))
    this.jobs.set(id, job)
    this.changed.fire()
    if (!isAskedFor) return
    void vscode.window.withProgress({ title, location: vscode.ProgressLocation.Notification, cancellable: true }, (bar, token) => {
      job.bar = bar
      token.onCancellationRequested(() => this.cancel(id))
      return ended
    })
  }

  private draw(): void {
    const newest = [...this.jobs.values()].at(-1)
    this.item.text = newest ? `$(sync~spin) regreen: ${newest.stage}` : `$(wrench) regreen${this.news && ': '}${this.news}`
  }
}
