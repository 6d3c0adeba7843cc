// Joins the parts, and gives each command to the one that it is for.

import * as vscode from 'vscode'
import { Documents } from './documents'
import { EvidenceView } from './evidence'
import { chooseModel, setKey } from './models'
import { Program } from './program'
import { Progress } from './progress'
import { ProjectView } from './project'
import type { Row } from './protocol'
import { Repairs } from './repairs'
import { Rules } from './rules'
import { Server } from './server'
import { VerdictView } from './verdict'

/** A test of another extension, or one of its failures. */
type Clicked = vscode.TestItem | { test?: vscode.TestItem; message: vscode.TestMessage }

let server: Server | undefined

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel('regreen', { log: true })
  const program = new Program(context)
  const documents = new Documents()
  const progress = new Progress((job) => void started.run('regreen.cancel', job))
  const started = (server = new Server(program, progress, log))
  const repairs = new Repairs(started, documents, progress)
  const rules = new Rules(started, documents)
  const verdict = new VerdictView(started)
  const project = new ProjectView(program, documents, [progress.changed.event, repairs.changed.event])
  const onTheTest = (command: string) => (clicked?: Clicked) => {
    const [uri, position] = placeOf(clicked)
    if (uri?.scheme !== 'file') {
      return vscode.window.showInformationMessage('regreen: Put the cursor in a test, in a file that has been saved once.')
    }
    const place = position ? { position: { line: position.line, character: position.character } } : { test: [] }
    return started.run(command, { uri: uri.toString(), ...place })
  }
  const commands: Record<string, (...values: never[]) => unknown> = {
    repairTest: onTheTest('regreen.repair'),
    specifyTest: onTheTest('regreen.inferSpec'),
    stop: () => started.run('regreen.cancel'),
    accept: () => repairs.actOnThePatch('regreen.apply', 'No patch is on offer.'),
    alternatives: () => repairs.pick(),
    decline: () => repairs.actOnThePatch('regreen.dismiss', 'No patch is on offer.'),
    undo: () => repairs.actOnThePatch('regreen.takeBack', 'No repair is applied.'),
    approveReview: () => rules.decide(true),
    postponeReview: () => rules.decide(false),
    correctRow: (row: Row) => rules.correct(row),
    checkTree: (repository?: { rootUri?: vscode.Uri }) => verdict.check(repository),
    showDemo: () => project.showOutput('demo.diff', ['demo']),
    chooseModel,
    setKey: () => setKey(context.secrets),
    doctor: () => project.showOutput('doctor.txt', ['doctor']),
    showLog: () => log.show(),
    restart: () => started.start(),
    refresh: () => project.refresh(),
    showRun: (id: number, root: string) => project.showOutput(`run-${id}.diff`, ['history', String(id)], root),
  }
  context.subscriptions.push(
    ...[log, documents, progress, repairs, rules, verdict, project, new EvidenceView(context.extensionUri, started, repairs, rules)],
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`regreen.${name}`, run)),
    context.secrets.onDidChange(() => started.start()),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('regreen.path') && started.start()),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('regreen.watch') && started.configure()),
  )
  await started.start()
}

export function deactivate(): Promise<void> | undefined {
  return server?.stop()
}

/** An instance of a test may have no place of its own. */
function placeOf(clicked?: Clicked): [vscode.Uri | undefined, vscode.Position | undefined] {
  const named = clicked && 'message' in clicked ? clicked.test : clicked
  let item = named
  while (item?.parent && !item.range) item = item.parent
  if (item?.uri && item.range) return [item.uri, item.range.start]
  const location = clicked && 'message' in clicked ? clicked.message.location : undefined
  if (location ?? named?.uri) return [location?.uri ?? named?.uri, location?.range.start]
  const editor = vscode.window.activeTextEditor
  return [editor?.document.uri, editor?.selection.active]
}
