// Stands for a hosted model that the editor offers.
const vscode = require('vscode')

exports.activate = () => {
  const model = { id: 'one', name: 'Scripted One', family: 'one', version: '1', maxInputTokens: 50000, maxOutputTokens: 4000, capabilities: {} }
  vscode.lm.registerLanguageModelChatProvider('scripted', {
    provideLanguageModelChatInformation: () => [model],
    provideLanguageModelChatResponse: async (_model, _messages, _options, reply) => reply.report(new vscode.LanguageModelTextPart(process.env.SCRIPTED_REPLY)),
    provideTokenCount: async () => 1,
  })
}
