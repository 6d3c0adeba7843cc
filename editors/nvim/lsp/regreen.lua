-- With this folder on 'runtimepath', `vim.lsp.enable('regreen')` starts the server for Python files and features.
return {
  cmd = { 'regreen', 'lsp' },
  filetypes = { 'python', 'cucumber' },
  root_markers = { 'regreen.toml', 'pyproject.toml', 'setup.py', 'setup.cfg', '.git' },
}
