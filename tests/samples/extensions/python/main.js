// Stands for the Python extension: it has chosen an interpreter, and lists one test, which fails.
const vscode = require('vscode')

exports.activate = () => {
  const tests = vscode.tests.createTestController('python', 'Python')
  const file = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, 'tests/test_names.py')
  const item = tests.createTestItem('two', 'test_two', file)
  item.range = new vscode.Range(7, 0, 8, 0)
  tests.items.add(item)
  tests.createRunProfile('Run', vscode.TestRunProfileKind.Run, (request) => {
    const run = tests.createTestRun(request)
    run.failed(item, Object.assign(new vscode.TestMessage('The initials are wrong' + '\nin this way'.repeat(6)), { location: new vscode.Location(file, item.range) }))
    run.end()
  })
  return { environments: { getActiveEnvironmentPath: () => ({ path: process.env.CHOSEN_PYTHON }) } }
}
