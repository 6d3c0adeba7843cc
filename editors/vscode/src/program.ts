// The regreen program: where it is, and running one of its commands.

import { execFile } from 'node:child_process'
import { accessSync, chmodSync, constants, existsSync } from 'node:fs'
import * as vscode from 'vscode'
import { storedKeys } from './models'

export class Program {
  constructor(private readonly context: vscode.ExtensionContext) {}

  path(): string {
    const [own, bundled] = [vscode.workspace.getConfiguration('regreen').get<string>('path'), this.context.asAbsolutePath('bin/regreen')]
    if (own || !existsSync(bundled)) return own || 'regreen'
    try {
      accessSync(bundled, constants.X_OK)
    } catch {
      chmodSync(bundled, 0o755)
    }
    return bundled
  }

  async environment(): Promise<NodeJS.ProcessEnv> {
    return { ...process.env, ...(await storedKeys(this.context.secrets)) }
  }

  /** What it prints, whatever its exit status. */
  async output(words: string[], cwd: string | undefined): Promise<string> {
    const options = { cwd, env: await this.environment(), maxBuffer: 64 << 20 }
    return new Promise((resolve) => {
      execFile(this.path(), words, options, (error, stdout, stderr) => resolve(stdout || stderr || (error?.message ?? '')))
    })
  }
}
