// The evidence view's building blocks. A string only ever becomes a text node.

import type { Wish } from '../protocol'

declare function acquireVsCodeApi(): { postMessage(wish: Wish): void }

export const editor = acquireVsCodeApi()

export type Child = Node | string | false | null | undefined

/** `name` is a tag with its classes, as in `p.faint`. */
export function element(name: string, ...children: Child[]): HTMLElement {
  const [tag = 'div', ...classes] = name.split('.')
  const made = document.createElement(tag)
  made.classList.add(...classes)
  made.append(...children.filter((child): child is Node | string => Boolean(child)))
  return made
}

export function button(kind: string, wish: Wish, ...children: Child[]): HTMLElement {
  const made = element(`button.${kind}`, ...children)
  made.id = JSON.stringify(wish)
  made.addEventListener('click', () => editor.postMessage(wish))
  return made
}

export function section(title: string, ...children: Child[]): HTMLElement {
  const made = element('section', element('h2', title), ...children)
  made.ariaLabel = title
  return made
}

/** What the server puts in backticks is code. */
export function prose(text: string): Child[] {
  return text.split(/`([^`\n]+)`/).map((piece, at) => (at % 2 ? element('code', piece) : piece))
}

export function gherkin(text: string): HTMLElement {
  const lines = text.split('\n').filter((line) => !/^\s*#/.test(line))
  const coloured = (line: string): Child[] => {
    const [, indent, word, rest = ''] = /^(\s*)((?:Feature|Background|Scenario(?: Outline)?|Examples):|(?:Given|When|Then|And|But) |@.*)?(.*)/.exec(line) ?? []
    return [indent, word && element(word.startsWith('@') ? 'span.faint' : 'span.keyword', word), ...prose(rest), '\n']
  }
  const made = element('pre', ...lines.flatMap(coloured))
  made.tabIndex = 0
  return made
}
