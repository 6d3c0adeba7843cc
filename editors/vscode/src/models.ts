// The editor's own models, which the server asks through the extension, and the keys of other providers.

import * as vscode from 'vscode'
import { LSPErrorCodes, ResponseError } from 'vscode-languageclient/node'
import type { Completion } from './protocol'
import { harmless } from './text'

const EDITOR = 'editor/'
const KEYS = { OpenAI: 'OPENAI_API_KEY', Anthropic: 'ANTHROPIC_API_KEY', Gemini: 'GEMINI_API_KEY' }

function nameOf(model: vscode.LanguageModelChat): string {
  return `${EDITOR}${model.vendor}/${model.id}`
}

async function find(name: string): Promise<vscode.LanguageModelChat | undefined> {
  const vendor = name.split('/')[1]
  return (await vscode.lm.selectChatModels({ vendor })).find((model) => nameOf(model) === name)
}

export async function modelOptions(): Promise<{ model?: string; context?: number }> {
  const model = vscode.workspace.getConfiguration('regreen').get<string>('model')?.trim()
  if (!model) return {}
  return { model, context: model.startsWith(EDITOR) ? (await find(model))?.maxInputTokens : undefined }
}

export async function complete({ model: name, messages }: Completion, token: vscode.CancellationToken): Promise<{ text: string }> {
  const model = await find(name)
  if (!model) throw new Error('the editor does not offer it now')
  const { User, Assistant } = vscode.LanguageModelChatMessageRole
  const turns = messages.map(({ role, content }) => new vscode.LanguageModelChatMessage(role === 'assistant' ? Assistant : User, content))
  const justification = 'regreen asks it for a patch to your failing test, and sends it the code around the fault.'
  let text = ''
  try {
    for await (const piece of (await model.sendRequest(turns, { justification }, token)).text) text += piece
  } catch (error) {
    const lacksConsent = error instanceof vscode.LanguageModelError && error.code === 'NoPermissions'
    throw new ResponseError(LSPErrorCodes.RequestFailed, error instanceof Error ? error.message : String(error), { lacksConsent })
  }
  return { text }
}

export async function chooseModel(): Promise<void> {
  const items: (vscode.QuickPickItem & { name?: string })[] = [
    ...(await vscode.lm.selectChatModels()).map((model) => ({ label: model.name, description: `${model.vendor}, needs no key`, name: nameOf(model) })),
    { label: 'Another provider…', description: 'OpenAI, Anthropic, Gemini, Ollama or your own' },
    { label: 'None', name: '' },
  ]
  const chosen = await vscode.window.showQuickPick(items, { title: 'Which model may regreen send code to, when its search confirms no patch?' })
  const name = chosen && (chosen.name ?? (await vscode.window.showInputBox({ prompt: 'PROVIDER/NAME', placeHolder: 'ollama/qwen3-coder' })))
  if (name === undefined) return
  await vscode.workspace.getConfiguration('regreen').update('model', name || undefined, true)
  void vscode.window.showInformationMessage(harmless(name ? `regreen will ask ${name} when its search confirms no patch.` : 'regreen has no model from the editor now.'))
}

export async function setKey(secrets: vscode.SecretStorage): Promise<void> {
  const items = Object.entries(KEYS).map(([label, description]) => ({ label, description }))
  const provider = await vscode.window.showQuickPick(items, { title: 'Whose key?' })
  if (!provider) return
  const key = await vscode.window.showInputBox({ password: true, ignoreFocusOut: true, prompt: `The key for ${provider.label}; leave it empty to forget it.` })
  if (key !== undefined) await (key.trim() ? secrets.store(provider.description, key.trim()) : secrets.delete(provider.description))
}

/** As the variables that the server reads them from. */
export async function storedKeys(secrets: vscode.SecretStorage): Promise<NodeJS.ProcessEnv> {
  const keys = await Promise.all(Object.values(KEYS).map(async (name) => [name, await secrets.get(name)] as const))
  return Object.fromEntries(keys.filter(([, key]) => key))
}
