-- What `vim.lsp.enable('regreen')` starts.
return {
  cmd = { 'regreen', 'lsp' },
  filetypes = { 'python', 'javascript', 'javascriptreact', 'typescript', 'typescriptreact', 'rust', 'go', 'java', 'cucumber' },
  root_markers = { '.git', 'regreen.toml', 'pyproject.toml', 'setup.py', 'setup.cfg', 'package.json', 'Cargo.toml', 'go.mod', 'pom.xml' },
  init_options = { shows = { 'reports', 'patches' } },
  handlers = {
    ['window/showMessage'] = function(...)
      require('regreen.report').has_spoken = true
      return vim.lsp.handlers['window/showMessage'](...)
    end,
    ['regreen/report'] = function(_, told, context)
      require('regreen.report').hear(told, context.client_id)
    end,
    ['regreen/preview'] = function(_, previewed, context)
      require('regreen.preview').offer(previewed, context.client_id)
    end,
  },
}
