// Keeps the project's text from being read as the editor's markup.

/** A notification makes a link of `[text](target)`, and the target can be a command. A label makes an icon of `$(name)`. */
export function harmless(text: string): string {
  return text.replaceAll('](', '] (').replaceAll('$(', '$\u200b(')
}
